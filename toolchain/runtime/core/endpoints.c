/* The addresses and ports that the program may use. The runtime looks up no name: whoever starts it has done that,
 * and a grant may carry the name for the program's getaddrinfo. */

static const uint8_t ipv4_prefix[12] = {[10] = 0xff, 0xff};

static bool same_bytes(const void *a, const void *b, size_t size) {
  for (const uint8_t *x = a, *y = b; size--;)
    if (*x++ != *y++) return false;
  return true;
}

static bool is_ipv4(const struct endpoint *at) { return same_bytes(at->ip, ipv4_prefix, sizeof ipv4_prefix); }

static bool is_unspecified(const struct endpoint *at) {
  size_t start = is_ipv4(at) ? sizeof ipv4_prefix : 0;
  return same_bytes(at->ip + start, (uint8_t[16]){0}, sizeof at->ip - start);
}

/* These return what follows, or null. Leading zeros are refused, since others read them as octal. */
static const char *read_number(const char *text, uint32_t largest, uint32_t *number) {
  uint64_t value;
  const char *end = read_digits(text, &value);
  *number = value;
  return end == text || value > largest || (*text == '0' && end > text + 1) ? NULL : end;
}

static const char *read_ipv4(const char *text, uint8_t bytes[4]) {
  for (uint32_t i = 0, byte; i < 4; bytes[i++] = byte)
    if ((i && *text++ != '.') || !(text = read_number(text, 255, &byte))) return NULL;
  return text;
}

static int hex_digit(char c) { return c >= '0' && c <= '9' ? c - '0' : (c |= 32) >= 'a' && c <= 'f' ? c - 'a' + 10 : -1; }

/* From after the opening bracket. */
static const char *read_ipv6(const char *text, uint8_t ip[16]) {
  int length = 0, gap = -1;
  while (*text != ']') {
    if (gap < 0 && after(text, "::")) {
      gap = length, text += 2;
      continue;
    }
    if (length == 16 || (length && length != gap && *text++ != ':')) return NULL;
    const char *end = length <= 12 ? read_ipv4(text, ip + length) : NULL;
    if (end && *end == ']') {
      text = end, length += 4;
      break;
    }
    uint32_t group = 0;
    for (end = text; end < text + 4 && hex_digit(*end) >= 0; end++) group = group * 16 + hex_digit(*end);
    if (end == text) return NULL;
    ip[length++] = group >> 8, ip[length++] = group, text = end;
  }
  if ((gap < 0) != (length == 16)) return NULL;
  if (gap >= 0) {
    memmove(ip + gap + 16 - length, ip + gap, length - gap);
    memset(ip + gap, 0, 16 - length);
  }
  return text + 1;
}

static void add_network_grant(struct network_grant grant) {
  if (self->network_count == COUNT(self->network)) REFUSE("too many network addresses are granted: the limit is 256");
  self->network[self->network_count++] = grant;
  self->network_rights |= grant.right;
}

/* Reads [NAME=]ADDRESS:PORT. */
static const char *read_network_grant(const char *text, enum network_right right) {
  struct network_grant grant = {.right = right, .name = text};
  const char *rest = text, *local;
  while (*rest && *rest != '=' && *rest != ',') rest++;
  if (*rest == '=') grant.name_length = rest - text, text = rest + 1;
  memcpy(grant.at.ip, ipv4_prefix, sizeof ipv4_prefix);
  if ((local = after(text, "localhost")))
    rest = local, read_ipv4("127.0.0.1", grant.at.ip + sizeof ipv4_prefix);
  else if (*text == '*' && !grant.name_length)
    rest = text + 1, grant.any_address = true;
  else
    rest = *text == '[' ? read_ipv6(text + 1, grant.at.ip) : read_ipv4(text, grant.at.ip + sizeof ipv4_prefix);
  if (!rest || *rest++ != ':' || grant.name_length >= PNACL_MAX_HOST_NAME) return NULL;
  rest = (grant.any_port = *rest == '*') ? rest + 1 : read_number(rest, UINT16_MAX, &grant.at.port);
  if (!rest || (*rest && *rest != ',')) return NULL;
  add_network_grant(grant);
  if (local) grant.at = (struct endpoint){.ip[15] = 1, .port = grant.at.port}, add_network_grant(grant);
  return rest;
}

static void grant_network(const char *variable, enum network_right right) {
  for (const char *list = setting(variable); *list; list += *list == ',')
    if (*list != ',' && !(list = read_network_grant(list, right)))
      REFUSE(variable, " is \"", setting(variable), "\": list addresses and ports, as in 127.0.0.1:80,[::1]:80,NAME=192.0.2.1:443");
}

#define FOR_EACH_NETWORK_GRANT(each)                                                               \
  for (const struct network_grant *each = self->network; each < self->network + self->network_count; each++)

/* Listening on 0.0.0.0 includes each IPv4 address, and on :: every address. */
static bool is_granted(const struct endpoint *at, enum network_right right) {
  FOR_EACH_NETWORK_GRANT(grant) {
    bool covers = grant->any_address || (right == LISTEN && is_unspecified(&grant->at) && (!is_ipv4(&grant->at) || is_ipv4(at))) ||
                  (!at->scope && same_bytes(at->ip, grant->at.ip, sizeof at->ip));
    if (grant->right == right && covers && (grant->any_port || grant->at.port == at->port)) return true;
  }
  return false;
}

/* A server may answer datagrams, so those who sent one are remembered. Returns null for anyone else. */
static struct sender *find_sender(const struct endpoint *at) {
  for (struct sender *each = self->senders; each < self->senders + self->sender_count; each++)
    if (each->at.port == at->port && same_bytes(&each->at, at, sizeof *at)) return each;
  return NULL;
}

static bool has_sent(const struct endpoint *at) {
  HOLD(&self->network_mutex);
  return find_sender(at);
}

static void remember_sender(const struct endpoint *at) {
  HOLD(&self->network_mutex);
  struct sender *entry = find_sender(at);
  if (!entry && self->sender_count < COUNT(self->senders)) entry = self->senders + self->sender_count++;
  if (!entry)
    for (struct sender *each = entry = self->senders; each < self->senders + COUNT(self->senders); each++)
      if (each->heard < entry->heard) entry = each;
  *entry = (struct sender){*at, ++self->datagram_count};
}

/* The address has the family AF_INET or AF_INET6. */
static struct endpoint endpoint_of(const union socket_address *given) {
  struct endpoint at = {.port = given->ipv4.port[0] << 8 | given->ipv4.port[1]};
  if (given->family == AF_INET) {
    memcpy(at.ip, ipv4_prefix, sizeof ipv4_prefix);
    memcpy(at.ip + sizeof ipv4_prefix, given->ipv4.ip, sizeof given->ipv4.ip);
  } else {
    memcpy(at.ip, given->ipv6.ip, sizeof at.ip);
    at.scope = given->ipv6.scope;
  }
  return at;
}

/* A client's UDP socket has a port of the kernel's choice, which anyone can send to. */
static bool hears_strangers(const struct file *file) { return file->family > AF_UNIX && file->type == SOCK_DGRAM && !file->serves; }

/* Drops the datagrams of those that are not granted. The lock keeps other threads from taking the one that was checked. */
static int receive_granted(struct file *file, struct message *message, int flags) {
  for (;;) {
    union socket_address sender = {0};
    struct iovec byte = {&(char){0}, 1}; /* with no buffer, qemu would skip the call */
    struct message probe = {.name = &sender, .name_size = sizeof sender, .parts = &byte, .count = 1};
    TRY(blocking_sys(recvmsg, file->host, &probe, MSG_PEEK | (flags & MSG_DONTWAIT)));
    if (!sender.family) return 0; /* the socket was shut down */
    HOLD(&file->mutex);
    probe.name_size = sizeof sender;
    int error = sys(recvmsg, file->host, &probe, MSG_PEEK | MSG_DONTWAIT);
    if (error == -EAGAIN) continue;
    if (error < 0 || !probe.name_size) return error;
    struct endpoint at = endpoint_of(&sender);
    if (file->serves || is_granted(&at, CONNECT)) return sys(recvmsg, file->host, message, flags | MSG_DONTWAIT);
    sys(recvmsg, file->host, &probe, MSG_DONTWAIT);
  }
}

static int service_granted_address(uint32_t index, address result) {
  if (index >= self->network_count) return -ENOENT;
  const struct network_grant *grant = self->network + index;
  struct pnacl_grant shown = {.port = grant->at.port};
  memcpy(shown.ip, grant->at.ip, sizeof shown.ip);
  memcpy(shown.name, grant->name, grant->name_length);
  return copy_out(result, &shown, sizeof shown);
}
