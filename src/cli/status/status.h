/*
 * The output of `weft status`: `dossier` is what it has gathered, which `view` prints for a person
 * and `json` for a program.
 */
#pragma once
