/*
 * The parts of `weft labels`.
 *
 *   admin    changing labels, which `weft local` does too
 *   hadoop   Hadoop's answers, in the form of Weft's own routes
 *   views    those as tables
 */
#pragma once
