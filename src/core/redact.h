/* For a message that quotes a URL, or the words of a program that may have done so. */
#pragma once

/*
 * A copy of `text`, to be freed, with *** for each URL's password and for the tokens that Hadoop's
 * clients put in a query. It finds no password that has a blank or a slash in it, so a caller that
 * knows the `url` in question gives that; or else NULL.
 */
char *redact(const char *text, const char *url);
