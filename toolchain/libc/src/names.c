/* What musl's name lookup has in the place of /etc/hosts, /etc/resolv.conf and /etc/services; see muslEdits. */
#include "port.h"

#include <netdb.h>
#include <netinet/in.h>
#include <strings.h>

#include "../musl/src/network/lookup.h"
#include "stdio_impl.h"

static const struct in6_addr loopback[2] = {{{{[10] = 0xff, 0xff, 127, 0, 0, 1}}}, IN6ADDR_LOOPBACK_INIT};

static struct address address_of(const void *ip)
{
	int is_ipv4 = !memcmp(ip, loopback, 12);
	struct address address = {.family = is_ipv4 ? AF_INET : AF_INET6};
	memcpy(address.addr, (const char *)ip + 12 * is_ipv4, is_ipv4 ? 4 : 16);
	return address;
}

/* Case does not count, nor does a final dot. */
static int same_name(const char *a, const char *b)
{
	size_t m = strlen(a), n = strlen(b);
	m -= m && a[m - 1] == '.', n -= n && b[n - 1] == '.';
	return m == n && !strncasecmp(a, b, m);
}

/* Returns the new count. */
static int add_address(struct address found[MAXADDRS], int count, const void *ip, int family)
{
	struct address address = address_of(ip);
	for (int i = 0; i < count; i++)
		if (!memcmp(found + i, &address, sizeof address))
			return count;
	if (count < MAXADDRS && (family == AF_UNSPEC || family == address.family))
		found[count++] = address;
	return count;
}

/* Many programs try only the first address, so localhost has just those that are granted, if any is. */
hidden int __name_from_grants(struct address found[MAXADDRS], char *canonical unused, const char *name, int family)
{
	struct pnacl_grant grant;
	int count = 0, is_known = 0, is_local = same_name(name, "localhost");
	for (unsigned i = 0; !__pnacl_granted_address(i, &grant); i++) {
		if (same_name(name, grant.name) || (is_local && (!memcmp(grant.ip, loopback, 16) || !memcmp(grant.ip, loopback + 1, 16))))
			is_known = 1, count = add_address(found, count, grant.ip, family);
	}
	if (is_local && !count)
		count = add_address(found, add_address(found, 0, loopback, family), loopback + 1, family);
	return count ?: is_known ? EAI_NODATA : 0;
}

hidden void __name_of_granted(char name[PNACL_MAX_HOST_NAME], const unsigned char *ip, unsigned scope unused, int family)
{
	struct pnacl_grant grant;
	struct in6_addr wanted = *loopback;
	memcpy(wanted.s6_addr + (family == AF_INET ? 12 : 0), ip, family == AF_INET ? 4 : 16);
	if (!memcmp(&wanted, loopback, 16) || !memcmp(&wanted, loopback + 1, 16))
		strcpy(name, "localhost");
	for (unsigned i = 0; !*name && !__pnacl_granted_address(i, &grant); i++)
		if (!memcmp(&wanted, grant.ip, 16))
			strcpy(name, grant.name);
}

/* The name servers are the grants of that name. Each has its port in `sortkey`. */
int __get_resolv_conf(struct resolvconf *settings, char *search, size_t size unused)
{
	struct pnacl_grant grant;
	*settings = (struct resolvconf){.attempts = 2, .ndots = 1, .timeout = 5};
	for (unsigned i = 0; settings->nns < MAXNS && !__pnacl_granted_address(i, &grant); i++) {
		if (strcmp(grant.name, "nameserver"))
			continue;
		settings->ns[settings->nns] = address_of(grant.ip);
		settings->ns[settings->nns++].sortkey = grant.port ?: 53;
	}
	if (search)
		*search = 0;
	return settings->nns ? 0 : -1;
}

static const char services[] =
	"echo 7/tcp\necho 7/udp\ndiscard 9/tcp\ndiscard 9/udp\ndaytime 13/tcp\ndaytime 13/udp\nftp-data 20/tcp\nftp 21/tcp\n"
	"ssh 22/tcp\ntelnet 23/tcp\nsmtp 25/tcp mail\ntime 37/tcp\ntime 37/udp\nwhois 43/tcp\ndomain 53/tcp\ndomain 53/udp\n"
	"tftp 69/udp\ngopher 70/tcp\nhttp 80/tcp www\nkerberos 88/tcp\nkerberos 88/udp\npop3 110/tcp\nnntp 119/tcp\n"
	"ntp 123/udp\nimap2 143/tcp imap\nsnmp 161/udp\nldap 389/tcp\nhttps 443/tcp\nhttps 443/udp\nsubmissions 465/tcp smtps\n"
	"syslog 514/udp\nsubmission 587/tcp\nldaps 636/tcp\nrsync 873/tcp\nftps 990/tcp\nimaps 993/tcp\npop3s 995/tcp\n"
	"socks 1080/tcp\nmysql 3306/tcp\npostgresql 5432/tcp postgres\nredis 6379/tcp\nhttp-alt 8080/tcp\ngit 9418/tcp\n";

static size_t read_nothing(FILE *file, unsigned char *buffer unused, size_t size unused) { return file->flags |= F_EOF, 0; }
static int close_nothing(FILE *file unused) { return 0; }

/* A stream whose buffer holds all of the text already. */
hidden FILE *__open_services(FILE *file)
{
	unsigned char *text = (unsigned char *)services;
	*file = (FILE){.flags = F_NOWR | F_PERM, .buf = text, .rpos = text, .rend = text + sizeof services - 1,
		       .read = read_nothing, .close = close_nothing, .lock = -1};
	return file;
}
