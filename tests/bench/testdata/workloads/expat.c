#include <expat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "work.h"

static void on_start(void *sum, const char *name, const char **attributes) {
  for (*(uint32_t *)sum = mix(*(uint32_t *)sum, name[0]); *attributes; attributes++) *(uint32_t *)sum += strlen(*attributes);
}

static void on_text(void *sum, const char *text, int length) { *(uint32_t *)sum += length + text[0]; }

uint32_t work(int scale) {
  enum { RECORDS = 8000, WORDS = 100 };
  static unsigned char words[RECORDS * WORDS];
  char *document = malloc(RECORDS * (WORDS + 200)), *end = document + sprintf(document, "<all xmlns:n='urn:notes'>");
  uint32_t sum = 0;
  fill_with_text(words, sizeof words);
  for (int i = 0; i < RECORDS; i++)
    end += sprintf(end, "<n:note id='%d' kind='k%d'>\n  <title%d>caf\xc3\xa9 &amp; tea</title%d>\n  <body>%.*s</body>\n</n:note>\n", i, i % 7, i % 50,
                   i % 50, WORDS, words + i * WORDS);
  end += sprintf(end, "</all>");
  for (int round = 0; round < scale; round++) {
    XML_Parser parser = XML_ParserCreateNS(NULL, ' ');
    XML_SetHashSalt(parser, 1);
    XML_SetUserData(parser, &sum);
    XML_SetStartElementHandler(parser, on_start);
    XML_SetCharacterDataHandler(parser, on_text);
    if (XML_Parse(parser, document, end - document, 1) != XML_STATUS_OK) abort();
    XML_ParserFree(parser);
  }
  return sum;
}
