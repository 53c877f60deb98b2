/* In place of what Expat's configure would write, for every target. The workload sets the salt itself. */
#define BYTEORDER 1234
#define XML_NS 1
#define XML_CONTEXT_BYTES 1024
#define XML_POOR_ENTROPY 1
