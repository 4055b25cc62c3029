/*
 * The bytes of the label store. Every message has its length in front, as a varint.
 *
 * Hadoop's mirror is an AddLabelsRequest and then perhaps a RelabelRequest. Its edit log is records
 * of a LabelChangeKind, in four big-endian bytes, and that kind's request. Both hold at most one
 * label for a node.
 *
 * Weft's supplement is a line with its version and then three messages: the labels, all the labels
 * of each node, and the one that the mirror got for it.
 *
 * The readers fail with ERROR_CONFIG, and leave it to the caller to name the file.
 */
#pragma once

#include "proto/codec.h"
#include "rm/labels/table.h"

/* Gives the labels of old clients, which are bare names, the present form. Fails on what
 * label_table_apply() cannot take. What it adds lies in `arena`. */
bool label_change_normalize(LabelChange *change, Arena *arena, GError **error);

bool label_mirror_read(Blob bytes, LabelTable *table, GError **error);

/* *torn becomes the number of bytes at the end that are only the start of a record. */
bool label_log_read(Blob bytes, LabelTable *table, size_t *torn, GError **error);

/*
 * Puts back in `table` the labels that `plain`, which was read from Hadoop's files, cannot hold.
 * A node whose label is no longer the one that the mirror got has been relabelled since, by Hadoop
 * or through the edit log, and stays as it is.
 */
bool label_supplement_read(Blob bytes, const LabelTable *plain, LabelTable *table, GError **error);

/* Of a node's labels the mirror gets the first that is not among `tags`, or else the first. */
GByteArray *label_mirror_write(const LabelTable *table, const char *const *tags);
GByteArray *label_supplement_write(const LabelTable *table, const char *const *tags);

GByteArray *label_record_write(const LabelChange *change);
