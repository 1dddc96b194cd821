// `pilah ui` runs this at the top of MLflow's front page, before MLflow's own code.
(() => {
  // In a notebook's frame, a browser that blocks third-party cookies denies these, and the UI dies.
  for (const name of ["localStorage", "sessionStorage"]) {
    try {
      window[name].length;
    } catch {
      const kept = new Map();
      Object.defineProperty(window, name, {value: {
        getItem: key => kept.get(key) ?? null,
        setItem: (key, value) => { kept.set(key, String(value)); },
        removeItem: key => { kept.delete(key); },
        clear: () => kept.clear(),
        key: index => [...kept.keys()][index] ?? null,
        get length() { return kept.size; },
      }});
    }
  }
  // On a first visit the UI opens a chat panel, which pushes the settings off a laptop's screen.
  localStorage.setItem("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", "true");
  // Otherwise an experiment's breadcrumb leads to its traces, of which it has none.
  localStorage.setItem("mlflow.workflowType_v1", '"machine_learning"');

  // MLflow shows a shared view once. After Back or a reload it shows the browser's own view of the
  // experiment, which it keeps in localStorage. So the rest makes a study's view the browser's own.
  const SHARE_KEY = "viewStateShareKey";
  const VIEW_TAG = "mlflow.sharedViewState.";
  const ownViewKey = id => `MLflowLocalStorage-1.1-ExperimentPage-["${id}"]-ReactComponentState`;
  const uidIn = filter => filter?.match(/pilah\.uid` = '(\w+)'/)?.[1];

  function parsed(text) {
    try {
      return JSON.parse(text);
    } catch {
      return null;
    }
  }

  // The views of each experiment's studies, latest first, by the experiment's id.
  function fetchViews() {
    const request = new XMLHttpRequest();
    // It is synchronous, because the views must be in place before MLflow's code reads them.
    request.open("GET", "ajax-api/2.0/mlflow/experiments/search?max_results=10000", false);
    request.send();
    return new Map((parsed(request.responseText)?.experiments ?? []).map(experiment => [
      experiment.experiment_id,
      (experiment.tags ?? [])
        .filter(tag => tag.key.startsWith(VIEW_TAG))
        .map(tag => ({...parsed(tag.value), key: tag.key.slice(VIEW_TAG.length)}))
        .filter(view => uidIn(view.searchFilter))
        .sort((one, other) => (other.updatedAt ?? 0) - (one.updatedAt ?? 0)),
    ]));
  }

  let views = fetchViews();
  const viewFor = (id, filter) => views.get(id)?.find(v => uidIn(v.searchFilter) === uidIn(filter));
  const ownFilter = id => parsed(localStorage.getItem(ownViewKey(id)))?.searchFilter;

  // The address's parts, and the view that it asks for: by a link's key, or else by its filter.
  function address() {
    const [path, query] = location.hash.split("?");
    const id = path.match(/^#\/experiments\/(\d+)(\/runs)?\/?$/)?.[1];
    const params = new URLSearchParams(query);
    const linked = params.has(SHARE_KEY);
    const view = linked
      ? views.get(id)?.find(view => view.key === params.get(SHARE_KEY))
      : viewFor(id, params.get("searchFilter"));
    return {path, id, params, linked, view};
  }

  // The user's own changes to a study's view stay, until pilah saves other columns for that study.
  function adopt(id, view, afresh) {
    const {key, name, createdAt, updatedAt, state, ...shown} = view;
    const text = JSON.stringify(shown);
    const kept = viewFor(id, ownFilter(id)) === view;
    if (afresh || !kept || localStorage.getItem(`pilah.view.${id}`) !== text) {
      localStorage.setItem(ownViewKey(id), text);
      localStorage.setItem(`pilah.view.${id}`, text);
    }
  }

  const asked = address();
  for (const [id, [latest]] of views) {
    const own = viewFor(id, ownFilter(id));
    // That study was deleted, or belongs to another project that was served on this port.
    if (uidIn(ownFilter(id)) && !own) localStorage.removeItem(ownViewKey(id));
    const unvisited = ownFilter(id) === undefined;
    const view = (id === asked.id && asked.view) || own || (unvisited && latest);
    if (view) adopt(id, view, id === asked.id && asked.linked && view === asked.view);
  }
  if (asked.linked && asked.view) {
    asked.params.delete(SHARE_KEY);
    history.replaceState(history.state, "", `${asked.path}?${asked.params}`);
  }

  // MLflow reads the browser's own view only as a page opens, so another study needs a reload.
  function follow(event) {
    if (address().linked) views = fetchViews();
    const {id, linked, view} = address();
    if (view && (linked || view !== viewFor(id, ownFilter(id)))) {
      event?.stopImmediatePropagation();
      location.reload();
    }
  }
  addEventListener("popstate", follow);
  const pushState = history.pushState.bind(history);
  history.pushState = (...parts) => {
    pushState(...parts);
    if (address().linked) follow();
  };

  // A view narrows the date to its icon, which leaves half a word in that column's header.
  document.head.appendChild(document.createElement("style")).textContent =
    '.ag-header-cell[col-id="runDateAndNestInfo"][style*="width: 42px"] span { opacity: 0 }';

  // The heading says only "Runs".
  const title = document.createElement("span");
  new MutationObserver(() => {
    const name = address().view?.name, heading = document.querySelector("main h2");
    if (!name || !heading) return title.remove();
    if (title.textContent !== ` of ${name}`) title.textContent = ` of ${name}`;
    if (title.parentNode !== heading) heading.append(title);
  }).observe(document.documentElement, {childList: true, subtree: true});
})();
