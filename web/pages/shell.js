// The frame around every page: the links, the state of the connection, and the choice of page.
import { apiUrl, get } from "../core/api.js";
import { Component, el } from "../core/dom.js";
import { moment } from "../core/format.js";
import { SHORTCUTS } from "../core/keys.js";
import { Live } from "../core/live.js";
import { currentRoute, link } from "../core/route.js";
import { toggleTheme } from "../core/theme.js";
import { badge, empty, facts } from "../parts/basics.js";
import { Dialog, DialogButton } from "../parts/dialog.js";
import { identityButton } from "../parts/identity.js";
import { AppPage } from "./app.js";
import { AppsPage } from "./apps.js";
import { LogsPage } from "./logs.js";
import { NodePage } from "./node.js";
import { NodesPage } from "./nodes.js";
import { OverviewPage } from "./overview.js";
import { QueuesPage } from "./queues.js";

const SECTIONS = [
  { id: "", title: "Overview", pages: [OverviewPage] },
  { id: "queues", title: "Queues", pages: [QueuesPage] },
  { id: "apps", title: "Applications", pages: [AppsPage, AppPage, LogsPage] },
  { id: "nodes", title: "Nodes", pages: [NodesPage, NodePage] },
];

const sectionOf = ({ path }) => SECTIONS.find(({ id }) => id === (path[0] ?? ""));

function page(route, cluster) {
  const { path } = route;
  const depth = path[2] === "logs" ? 2 : Math.max(path.length - 1, 0);
  const Page = depth < 2 || path[2] === "logs" ? sectionOf(route)?.pages[depth] : null;
  return Page
    ? el(Page, { key: path.slice(0, 3).join("/"), ...route, cluster })
    : empty("There is no such page.");
}

function helpButton() {
  const rows = SHORTCUTS.map(([keys, text]) => [
    text,
    keys.split(" ").map((key) => el("kbd", key)),
  ]);
  const dialog = (onClose) => el(Dialog, { title: "Keys", onClose }, facts(rows));
  const button = { class: "plain", "aria-keyshortcuts": "?" };
  return el(DialogButton, { key: "help", dialog, button }, "Keys");
}

function topBar(route, cluster, error) {
  const tab = (section, place) =>
    el(
      "a",
      {
        href: link([section.id]),
        "aria-current": String(section === sectionOf(route)),
        "aria-keyshortcuts": String(place + 1),
      },
      section.title,
    );
  return el(
    "header.top",
    el("a.brand", { href: link([]) }, el("img", { src: "icon.svg", alt: "" }), "Weft"),
    el("nav", { "aria-label": "Sections" }, SECTIONS.map(tab)),
    error ? badge("waiting", "Not live") : badge("succeeded", "Live"),
    identityButton(cluster?.user),
    el("button.plain", { onClick: toggleTheme, "aria-keyshortcuts": "t" }, "Theme"),
    helpButton(),
  );
}

function notice(error, cluster) {
  const active = apiUrl(["weft", "ui", "active"]) + location.hash;
  const cause =
    error.kind === "standby"
      ? [
          "This ResourceManager is a standby. ",
          el("a", { href: active }, "Go to the active one"),
          ".",
        ]
      : error.message;
  const age = cluster && ` What you see is from ${moment(cluster.now)}.`;
  return el("p.notice", { key: "notice", role: "status" }, cause, age, " Trying again…");
}

function footer(cluster) {
  return el(
    "footer.bottom",
    { key: "footer" },
    cluster &&
      el("span", `Weft ${cluster.version} · ${cluster.fair ? "Fair" : "Capacity"} Scheduler`),
    el("a.quiet", { href: "licences.txt" }, "Licences"),
  );
}

function frame(route, cluster, error) {
  return el(
    "div.frame",
    topBar(route, cluster, error),
    cluster?.exposure ? el("p.exposure", { key: "exposure" }, cluster.exposure) : null,
    error && notice(error, cluster),
    el("main", { key: "main", class: error && "stale" }, cluster && page(route, cluster)),
    footer(cluster),
  );
}

export class Shell extends Component {
  componentDidMount() {
    addEventListener("redraw", () => this.forceUpdate());
    addEventListener("hashchange", ({ oldURL, newURL }) => {
      this.forceUpdate();
      if (oldURL.split("?")[0] !== newURL.split("?")[0]) {
        scrollTo(0, 0);
      }
    });
  }

  render() {
    const route = currentRoute();
    document.title = `${route.path[1] ?? sectionOf(route)?.title ?? "Not found"} · Weft`;
    return el(Live, {
      load: () => get(["weft", "ui", "summary"]),
      view: (cluster) => frame(route, cluster, null),
      failed: (error, cluster) => frame(route, cluster, error),
    });
  }
}
