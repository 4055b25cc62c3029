/*
 * Aggregated logs, as Hadoop stores them. Callers bring the file system.
 *
 *     layout  the directories, and the names of nodes' files
 *     writer  writes a TFile, which tfile.h describes, with `encode`
 *     reader  reads a TFile (tfile.c) or an IFile (ifile.c), with `input`
 *     sink.h  where either puts its bytes
 */
#pragma once
