/*
 * What both daemons tell an operator's tools, in the formats of those tools. The daemons bring the
 * figures and the events. See docs/monitoring.md.
 *
 *   prometheus            the text of /metrics
 *   beans, bean_pattern   the reply to /jmx, and the patterns that choose from it
 *   process, rpc_ports    the figures that every daemon has
 *   conf_page             the reply to /conf
 *   audit                 the audit log
 */
#pragma once
