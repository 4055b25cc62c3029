/*
 * Hadoop's messages as bytes. Each NAME.proto here becomes "proto/NAME.pb-c.h".
 *
 *   codec, check   between bytes and generated structs; the walk that first checks a peer's bytes
 *   build          filling in generated structs
 *   convert        between those and the types of `core`
 *   hot, wire      hand-written codecs for what travels with every container; their encoding
 *   text           any message, described for a log
 *   writable       Hadoop's older encoding, which tokens and logs still use
 */
#pragma once
