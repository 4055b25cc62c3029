/*
 * The program weft-upload, which nm/aggregation/uploads.h runs. Everything here blocks.
 *
 *     main.c          reads one task of upload.proto, and prints its result
 *     send            gathers an application's logs into one file
 *     remote          that file, and the directories above it
 *     marks, receipt  what has been sent already, and the note of that on the log disk
 *     sweep           deletes old uploads
 */
#pragma once
