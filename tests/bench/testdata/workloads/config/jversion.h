/* In place of what libjpeg-turbo's CMake would write. */
#define JVERSION ""
#define JCOPYRIGHT ""
#define JCOPYRIGHT_SHORT ""
