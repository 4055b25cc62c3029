/*
 * The output of `weft simulate`. The simulation itself is in src/sim.
 *
 *   comparison         one run or two, matched by queue and partition
 *   sheets             the tables that are made of that
 *   text, html, json   the three forms, which output.h declares
 *   plot               the page's SVG
 */
#pragma once
