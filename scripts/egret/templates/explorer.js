// The schedule that explorer.html shows, to zoom and search.
/* global dayAndClock, hasDates, nodeName, unpackNumbers, unpackTexts */
export async function showExplorer({ runs, blobs }, shades) {
  const root = document.getElementById("explorer");
  const form = root.querySelector("form"), controls = form.elements, canvas = root.querySelector("canvas");
  const [viewText, details] = root.querySelectorAll("output");
  const pen = canvas.getContext("2d");
  const LEFT = 52, BOTTOM = 22, TOP = 6;  // Margins, in CSS pixels.
  const MOST_WIDENED = 20000;             // A user's jobs that are each drawn at least a pixel wide.
  const TAP = 8;                          // A press that moves fewer pixels chooses a job.
  const LOST = 64, FADED = 65;            // Shades after those of the slowdown.
  const HINT = "Point at a job, or tap it.\nDrag to move. Pinch or use the wheel to zoom, with Shift for the cores.";
  const FATES = { COMPLETED_SUCCESSFULLY: "", RESIZED: "It then changed its cores. ", REQUEUED_SAVED: "It was then saved. ",
                  REQUEUED_SUSPENDED: "It was then suspended. " };
  let jobs, view, plot, found = -1, pointed = -1, isDue = false;

  // Reading: scripts/egret/explorer.py describes the packing.

  async function unpack({ columns, origin, cluster }) {
    const all = { cluster, attempts: new Map() };
    await Promise.all(Object.entries(columns).map(async ([name, position]) => {
      all[name] = await (["ids", "users", "states"].includes(name) ? unpackTexts : unpackNumbers)(blobs[position]);
    }));
    const count = all.ids.length, isLost = all.states.map(state => /FAILED$|STOPPED$/.test(state) && state.startsWith("REQUEUED"));
    Object.assign(all, { count, start: new Float64Array(count), rangesFrom: new Uint32Array(count + 1),
                         shade: new Uint8Array(count), ofUser: all.users.map(() => 0), from: Infinity, until: -Infinity });
    for (let job = 0, submit = origin; job < count; job++) {
      submit += all.gap[job];
      all.start[job] = submit + all.delay[job];
      all.rangesFrom[job + 1] = all.rangesFrom[job] + all.ranges[job];
      all.shade[job] = isLost[all.state[job]] ? LOST : Math.min(63, 32 * Math.log10(all.slowdown[job] / 100));
      if (all.user[job] >= 0) all.ofUser[all.user[job]]++;
      all.from = Math.min(all.from, submit);
      all.until = Math.max(all.until, all.start[job] + all.run[job], all.from + 1e-3);
    }
    return all;
  }

  function rangesOf(job) {
    return Array.from({ length: jobs.ranges[job] }, (_, i) => jobs.rangesFrom[job] + i)
      .map(range => [jobs.first[range], jobs.first[range] + jobs.size[range]]);
  }

  // All attempts of its job. Each frame asks again, and a search looks at every id.
  function attemptsLike(job) {
    const id = jobs.ids[job];
    if (job >= 0 && !jobs.attempts.has(id)) {
      const all = [];
      for (let at = jobs.ids.indexOf(id); at >= 0; at = jobs.ids.indexOf(id, at + 1)) all.push(at);
      jobs.attempts.set(id, all);
    }
    return jobs.attempts.get(id) ?? [];
  }

  // Words

  const amount = value => value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
  const counted = (count, noun) => `${amount(count)} ${noun}${count === 1 ? "" : "s"}`;
  const UNITS = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];

  function duration(seconds) {
    const [size, name] = UNITS.find(([size]) => seconds >= 2 * size) ?? [1, "s"];
    return `${amount(seconds / size)} ${name}`;
  }

  const instant = time => dayAndClock(time, jobs.cluster, jobs.from);

  function nodeNames(job) {
    const spans = [];
    for (const [first, end] of rangesOf(job)) {
      for (const group of jobs.cluster.classes) {
        const [low, high] = [first, end - 1].map(core => Math.floor((core - group.first_core) / group.cores));
        if (high < 0 || low >= group.count) continue;
        if (spans.at(-1)?.group !== group || spans.at(-1).high + 1 < low) spans.push({ group, low: Math.max(low, 0) });
        spans.at(-1).high = Math.min(high, group.count - 1);
      }
    }
    const texts = spans.map(({ group, low, high }) => nodeName(group, low) + (high > low ? ` to ${nodeName(group, high)}` : ""));
    return `${counted(spans.reduce((sum, { low, high }) => sum + high - low + 1, 0), "node")}: ` +
           texts.slice(0, 6).join(", ") + (texts.length > 6 ? ", …" : "");
  }

  function describe(job) {
    const request = [counted(jobs.cores[job], "core"), jobs.gpus[job] && counted(jobs.gpus[job], "GPU"),
                     jobs.memory[job] && `${amount(jobs.memory[job] / 2 ** 20)} MiB a core`].filter(Boolean).join(", ");
    const [day, clock] = instant(jobs.start[job]), state = jobs.states[jobs.state[job]];
    const fate = jobs.shade[job] === LOST ? "This attempt was lost." :
      `${FATES[state] ?? "It was killed. "}Bounded slowdown ${amount(jobs.slowdown[job] / 100)}.`;
    const sizes = attemptsLike(job).map(one => jobs.cores[one]), [least, most] = [Math.min, Math.max].map(pick => sizes.reduce((a, b) => pick(a, b)));
    const range = least < most ? ` Over its life it had ${amount(least)} to ${amount(most)} cores.` : "";
    return `Job ${jobs.ids[job]}${jobs.user[job] < 0 ? "" : ` of user ${jobs.users[jobs.user[job]]}`}\n` +
           `Asked for ${request} for ${duration(jobs.limit[job])}. Waited ${duration(Math.max(jobs.delay[job] - jobs.kept[job], 0))}, started on ${day} ` +
           `at ${clock.slice(0, 8)} and ran ${duration(jobs.run[job])}. ${fate}${range}\nOn ${nodeNames(job)}`;
  }

  // Drawing

  const colors = (() => {
    const strip = Object.assign(document.createElement("canvas"), { width: 66, height: 2 }).getContext("2d");
    strip.fillStyle = strip.createLinearGradient(0, 0, LOST, 0);
    for (const [place, shade] of shades.entries()) strip.fillStyle.addColorStop(place / (shades.length - 1), shade);
    strip.fillRect(0, 0, LOST, 2);
    for (const [style, ...box] of [["#8c8c8c", LOST, 0, 1, 2], ["#eceff2", FADED, 0, 1, 2], ["#0003", 0, 1, 66, 1]]) {
      strip.fillStyle = style;
      strip.fillRect(...box);
    }
    return new Uint32Array(strip.getImageData(0, 0, 66, 2).data.buffer);  // The second row is for edges.
  })();

  function resize() {
    const scale = Math.min(devicePixelRatio, 2);
    [canvas.width, canvas.height] = [canvas.clientWidth * scale, canvas.clientHeight * scale];
    const [width, height] = [canvas.clientWidth - LEFT, canvas.clientHeight - TOP - BOTTOM].map(size => Math.max(size, 1));
    const image = new ImageData(Math.round(width * scale), Math.round(height * scale));
    plot = { scale, width, height, image, owners: new Int32Array(image.width * image.height), painted: "" };
    redraw();
  }

  // Each pixel shows the job at its centre, so a frame costs one look at each job and one write to each pixel.
  function paint(user) {
    const { image: { width, height, data }, owners } = plot, { start, run, first, size, rangesFrom, shade } = jobs;
    const [from, until] = view.time, [low, high] = view.cores, across = width / (until - from), up = height / (high - low);
    const fill = (job, left, right) => {
      for (let range = rangesFrom[job]; range < rangesFrom[job + 1]; range++) {
        const bottom = Math.min(height, Math.round((high - first[range]) * up));
        for (let y = Math.max(0, Math.round((high - first[range] - size[range]) * up)); y < bottom; y++)
          for (let pixel = y * width + left; pixel < y * width + right; pixel++) owners[pixel] = job;
      }
    };
    const widens = jobs.ofUser[user] <= MOST_WIDENED, thin = [];
    owners.fill(-1);
    for (let job = 0; job < jobs.count; job++) {
      if (start[job] > until || start[job] + run[job] < from) continue;
      const left = Math.max(0, Math.round((start[job] - from) * across));
      const right = Math.min(width, Math.round((start[job] + run[job] - from) * across));
      if (left < right) fill(job, left, right);
      else if (widens && jobs.user[job] === user) thin.push([job, Math.min(left, width - 1)]);
    }
    for (const [job, left] of thin) fill(job, left, left + 1);
    const pixels = new Uint32Array(data.buffer), users = jobs.user;
    for (let pixel = 0; pixel < owners.length; pixel++) {
      const job = owners[pixel];
      if (job < 0) pixels[pixel] = 0xffffffff;
      else if (user >= 0 && users[job] !== user) pixels[pixel] = colors[FADED];
      else {
        const below = pixel + 3 * width, isEdge = below + 3 < owners.length && pixel >= width && owners[below + 3] === job &&
                                                  (owners[pixel - 1] !== job || owners[pixel - width] !== job);
        pixels[pixel] = colors[shade[job] + (isEdge ? 66 : 0)];
      }
    }
  }

  const xOf = time => LEFT + (time - view.time[0]) / (view.time[1] - view.time[0]) * plot.width;
  const yOf = core => TOP + (view.cores[1] - core) / (view.cores[1] - view.cores[0]) * plot.height;

  function ticks([from, until], zero, steps, most) {
    const step = steps.find(step => (until - from) / step <= most) ?? (until - from) / most, places = [];
    for (let at = zero + Math.ceil((from - zero) / step) * step; at <= until; at += step) places.push(at);
    return [step, places];
  }

  function drawAxes() {
    const rounds = (least, count) => Array.from({ length: count }, (_, i) => least * [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3));
    const steps = [...rounds(1e-3, 13), 30, 60, 300, 900, 1800, 3600, 10800, 21600, 43200, ...rounds(86400, 15)];
    const [step, times] = ticks(view.time, hasDates(jobs.cluster) ? -jobs.cluster.unix_start_time : jobs.from, steps, plot.width / 85);
    Object.assign(pen, { font: "11px system-ui, sans-serif", fillStyle: "#66727f", textAlign: "center", textBaseline: "top" });
    for (const time of times) {
      const [day, clock] = instant(time);
      const text = clock === "00:00:00.000" && step >= 60 ? day : clock.slice(0, step < 1 ? 12 : step < 60 ? 8 : 5);
      pen.fillRect(xOf(time), TOP + plot.height, 1, 4);
      if (xOf(time) + pen.measureText(text).width / 2 <= LEFT + plot.width) pen.fillText(text, xOf(time), TOP + plot.height + 7);
    }
    Object.assign(pen, { textAlign: "right", textBaseline: "middle" });
    const { classes } = jobs.cluster, isByClass = classes.length > 1 && classes.length <= 8;
    for (const core of isByClass ? [] : ticks(view.cores, 0, rounds(1, 27), plot.height / 45)[1])
      pen.fillText(amount(core), LEFT - 5, yOf(core));
    for (const { name, first_core, count, cores } of isByClass ? classes : []) {
      const [low, high] = [Math.max(first_core, view.cores[0]), Math.min(first_core + count * cores, view.cores[1])];
      if (low < high) pen.fillText(name.length > 12 ? `${name.slice(0, 11)}…` : name, LEFT - 5, yOf((low + high) / 2), LEFT - 6);
      if (low < high && low > view.cores[0]) pen.fillRect(0, yOf(low), LEFT + plot.width, 1);
    }
  }

  // Its boxes, and a dashed line over its wait.
  function outline(job) {
    const within = x => Math.min(Math.max(x, -9), LEFT + plot.width + 9), ranges = rangesOf(job);
    const [submit, start, end] = [-jobs.delay[job], 0, jobs.run[job]].map(time => within(xOf(jobs.start[job] + time)));
    Object.assign(pen, { strokeStyle: "#1d2733", lineWidth: 1.5 });
    for (const [low, high] of ranges) pen.strokeRect(start, yOf(high), end - start, yOf(low) - yOf(high));
    pen.setLineDash([4, 3]);
    if (ranges.length && jobs.kept[job] === 0) pen.stroke(new Path2D(`M${submit} ${yOf((ranges[0][0] + ranges[0][1]) / 2)}H${start}`));
    pen.setLineDash([]);
  }

  function draw() {
    isDue = false;
    const user = +controls.user.value, wanted = JSON.stringify([controls.run.selectedIndex, view, user]);
    if (plot.painted !== wanted) paint(user);
    plot.painted = wanted;
    pen.setTransform(plot.scale, 0, 0, plot.scale, 0, 0);
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.putImageData(plot.image, LEFT * plot.scale, TOP * plot.scale);
    drawAxes();
    pen.save();
    pen.clip(new Path2D(`M${LEFT} ${TOP}h${plot.width}v${plot.height}H${LEFT}`));
    for (const job of new Set([found, pointed].flatMap(attemptsLike))) outline(job);
    pen.restore();
    const [day, clock] = instant(view.time[0]), [low, high] = [Math.floor(view.cores[0]), Math.ceil(view.cores[1]) - 1];
    viewText.textContent = `${duration(view.time[1] - view.time[0])} from ${day}, ${clock.slice(0, 8)}` +
                           `${hasDates(jobs.cluster) ? " UTC" : ""}; cores ${amount(low)} to ${amount(high)}`;
  }

  function redraw() {
    if (jobs && plot && !isDue) requestAnimationFrame(draw);
    isDue = Boolean(jobs && plot);
  }

  // Moving

  const whole = () => ({ time: [jobs.from, jobs.until], cores: [0, jobs.cluster.cores] });

  // Scales an axis about a share of its length, then shifts it by a share. True if it changed.
  function move(axis, factor, about = 0.5, shift = 0) {
    const [from, until] = view[axis], [least, most] = whole()[axis];
    const span = Math.min(Math.max((until - from) * factor, axis === "time" ? 1e-2 : 1), most - least);
    const begin = Math.min(Math.max(from + about * (until - from - span) + shift * span, least), most - span);
    view[axis] = [begin, begin + span];
    redraw();
    return Math.abs(span - (until - from)) > 1e-9 * span || begin !== from;
  }

  // As shares of the plot, rightwards and upwards.
  function placeOf(event) {
    const box = canvas.getBoundingClientRect();
    return { time: (event.clientX - box.left - LEFT) / plot.width, cores: 1 - (event.clientY - box.top - TOP) / plot.height };
  }

  function jobAt({ time, cores }) {
    const { width, height } = plot.image, [x, y] = [Math.floor(time * width), Math.floor((1 - cores) * height)];
    return x < 0 || x >= width || y < 0 || y >= height ? -1 : plot.owners[y * width + x];
  }

  function pointAt(job) {
    pointed = job;
    tell();
  }

  function choose(job) {
    controls.job.value = jobs.ids[job] ?? "";
    found = job;
    pointAt(-1);
  }

  function tell(problem) {
    const job = pointed >= 0 ? pointed : found;
    details.textContent = problem ?? (job >= 0 ? describe(job) : HINT);
    redraw();
  }

  function find(moves) {
    const id = controls.job.value.trim();
    [found, pointed] = [id ? jobs.ids.indexOf(id) : -1, -1];
    tell(id && found < 0 ? `No job ${id} is drawn here.\nIt may have been rejected or skipped: see dropped.csv.` : null);
    if (found < 0 || !moves) return;
    const [submit, end] = [jobs.start[found] - jobs.delay[found], jobs.start[found] + jobs.run[found]];
    const edges = rangesOf(found).flat(), cores = edges.length ? [edges[0], edges.at(-1)] : whole().cores;
    view = { time: [submit, Math.max(end, submit + 1e-2)], cores };
    move("time", 2);
    move("cores", Math.max(2, plot.height / 3 / (cores[1] - cores[0])));  // At most three pixels a core.
  }

  async function showRun() {
    root.ariaBusy = true;
    const chosen = runs[controls.run.selectedIndex], user = jobs?.users[controls.user.value];
    const unpacked = await unpack(chosen);
    if (chosen !== runs[controls.run.selectedIndex]) return;
    const isWhole = !jobs || JSON.stringify(view) === JSON.stringify(whole());
    jobs = unpacked;
    view = isWhole ? whole() : view;
    controls.user.replaceChildren(new Option("all", -1));
    for (const place of [...jobs.users.keys()].sort((one, other) => jobs.ofUser[other] - jobs.ofUser[one]))
      controls.user.add(new Option(`${jobs.users[place]} (${amount(jobs.ofUser[place])})`, place, false, jobs.users[place] === user));
    controls.user.parentNode.hidden = !jobs.users.length;
    resize();
    find(!isWhole);  // The job may run at another time now.
    root.ariaBusy = false;
  }

  await showRun();
  const fingers = new Map();
  let press = null;  // Null once it has become a drag, a pinch or a scroll of the page.
  const actions = { in: () => move("time", 0.5), out: () => move("time", 2), whole: () => { view = whole(); redraw(); } };
  const keys = { "+": actions.in, "=": actions.in, "-": actions.out, Home: actions.whole,
                 ArrowLeft: () => move("time", 1, 0, -0.2), ArrowRight: () => move("time", 1, 0, 0.2) };
  for (const [name, action] of Object.entries(actions)) controls[name].onclick = action;
  controls.run.onchange = showRun;
  controls.user.onchange = redraw;
  form.onsubmit = event => { event.preventDefault(); find(true); };
  canvas.onkeydown = event => { if (keys[event.key]) { event.preventDefault(); keys[event.key](); } };
  canvas.addEventListener("wheel", event => {
    const axis = event.shiftKey ? "cores" : "time", turn = (event.deltaY || event.deltaX) * (event.deltaMode ? 30 : 1);
    if (move(axis, Math.exp(turn / 300), placeOf(event)[axis]) || turn < 0) event.preventDefault();  // Else the page scrolls.
  }, { passive: false });
  canvas.onpointerdown = event => {
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, placeOf(event));
    press = fingers.size === 1 ? event : null;
  };
  canvas.onpointerup = event => {
    if (fingers.delete(event.pointerId) && press) choose(jobAt(placeOf(event)));
  };
  canvas.onpointercancel = event => fingers.delete(event.pointerId);
  canvas.onpointerleave = event => { if (event.pointerType === "mouse") pointAt(-1); };
  canvas.onpointermove = event => {
    const now = placeOf(event), before = fingers.get(event.pointerId);
    if (!before) return pointAt(jobAt(now));
    if (press && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < TAP) return;
    press = null;
    const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
    for (const axis of ["time", "cores"]) {
      const [was, is] = [before, now].map(place => Math.abs(place[axis] - other?.[axis]));
      if (!other) move(axis, 1, 0, before[axis] - now[axis]);
      else if (Math.min(was, is) > 0.12) move(axis, was / is, other[axis]);  // Fingers in a line pinch one axis alone.
    }
    fingers.set(event.pointerId, now);
  };
  new ResizeObserver(resize).observe(canvas);
}
