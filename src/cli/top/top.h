/*
 * The parts of `weft top`: `frame` makes the lines, and `screen` owns the terminal and its keys.
 */
#pragma once
