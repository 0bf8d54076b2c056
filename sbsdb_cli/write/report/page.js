"use strict";
// Names come from users, so they only ever go into textContent.
const $ = (selector) => document.querySelector(selector);
const { title, hasClock, spans, cards, errors } = JSON.parse($("#data").textContent);
const BATCH = 60; // cards that are added as the end of the page comes near
const BAR = 4, AXIS = 22, LABEL = 110; // pixels
const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
const DAY = 86400, SLOWEST = 1 / 16, FEW_FRAMES = 12;
const ORDERS = {
  earliest: (a, b) => a.at - b.at,
  latest: (a, b) => b.at - a.at,
  longest: (a, b) => b.seconds - a.seconds,
  largest: (a, b) => b.size - a.size,
};
const start = spans.reduce((least, span) => Math.min(least, span.at), Infinity);
const end = spans.reduce((most, span) => Math.max(most, span.at + span.seconds), -Infinity);
let chosen = [], matching = [], period = null, playing = 0;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const twoDigits = (number) => String(Math.floor(number)).padStart(2, "0");
const asOffset = (time) => `${Math.floor(time / 3600)}:${twoDigits((time / 60) % 60)}:${twoDigits(time % 60)}`;
const asClock = (time) => new Date(time * 1000).toISOString().slice(0, 19).replace("T", " ");
const asLength = (time) => (time < 59.95 ? `${time.toFixed(1)} s` : asOffset(Math.round(time)));
const onAxis = hasClock ? asClock : asOffset;
const whenOf = (card) => (card.clock === null ? asOffset(card.time) : asClock(card.clock));
const whereOf = (card) => card.file + (whenOf(card) === asOffset(card.fileTime) ? "" : ` at ${asOffset(card.fileTime)}`);

function addCards() {
  const shown = $("main").childElementCount;
  chosen.slice(shown, shown + BATCH).forEach((card, index) => {
    const link = $("template").content.firstElementChild.cloneNode(true);
    const set = (name, text) => (link.querySelector(name).textContent = text);
    link.href = card.clip;
    link.title = whereOf(card);
    link.querySelector("img").src = card.picture;
    set(".when", whenOf(card));
    set(".length", asLength(card.seconds));
    set(".file", whereOf({ ...card, file: card.file.split("/").filter(Boolean).pop() }));
    set(".size", `${Number((100 * card.size).toPrecision(2))}%`);
    link.onclick = (event) => {
      event.preventDefault();
      play(shown + index);
    };
    $("main").append(link);
  });
  ending.disconnect(); // so that it tells again if the end is still in view
  if (shown + BATCH < chosen.length) ending.observe($("#more"));
}
const ending = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && addCards(), { rootMargin: "800px" });

function play(index) {
  const card = chosen[index];
  if (!card) return;
  playing = index;
  $("video").src = $("#save").href = card.clip;
  $("video").poster = card.picture;
  // A burst of photos would be over in a blink.
  $("video").onloadedmetadata = ({ target }) => {
    if (card.frames < FEW_FRAMES && target.duration < 1) target.playbackRate = Math.max(target.duration / 2, SLOWEST);
  };
  $("#playing").textContent = `${whenOf(card)}, ${asLength(card.seconds)}: ${whereOf(card)}`;
  $("#previous").disabled = index === 0;
  $("#next").disabled = index === chosen.length - 1;
  if (!$("dialog").open) $("dialog").showModal();
}

function sharesOf(items, count) {
  const shares = new Float64Array(count), scale = count / (end - start);
  for (const { at, seconds } of items) {
    const from = (at - start) * scale, to = from + seconds * scale;
    for (let bar = Math.max(Math.floor(from), 0); bar < Math.min(to, count); bar++) {
      shares[bar] += Math.min(to, bar + 1) - Math.max(from, bar);
    }
  }
  return shares;
}

function drawTimeline() {
  const canvas = $("#timeline"), { clientWidth: width, clientHeight: height } = canvas, floor = height - AXIS;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d"), style = getComputedStyle(canvas), count = Math.floor(width / BAR);
  const use = (colour) => (pen.fillStyle = style.getPropertyValue(colour));
  const xOf = (time) => ((time - start) / (end - start)) * width;
  pen.scale(devicePixelRatio, devicePixelRatio);
  use("--rule");
  for (const { at, seconds } of spans) pen.fillRect(xOf(at), 0, Math.max(xOf(at + seconds) - xOf(at), BAR), floor);
  use("--accent");
  const shares = sharesOf(matching, count), highest = Math.max(...shares);
  shares.forEach((share, bar) => {
    const time = start + ((bar + 0.5) / count) * (end - start);
    pen.globalAlpha = !period || (period[0] <= time && time <= period[1]) ? 1 : 0.25;
    if (share) pen.fillRect((bar * width) / count, floor, BAR - 1, -Math.max(((floor - BAR) * share) / highest, BAR));
  });
  pen.globalAlpha = 0.15;
  if (period) pen.fillRect(xOf(period[0]), 0, xOf(period[1]) - xOf(period[0]), floor);
  pen.globalAlpha = 1;
  use("--faint");
  pen.font = "12px system-ui, sans-serif";
  const least = ((end - start) * LABEL) / width, tick = TICKS.find((one) => one >= least) ?? DAY * Math.ceil(least / DAY);
  for (let time = Math.ceil(start / tick) * tick; time < end; time += tick) {
    const label = hasClock ? asClock(time).slice(...(time % DAY ? [11, tick < 60 ? 19 : 16] : [0, 10])) : asOffset(time);
    pen.fillRect(xOf(time), floor, 1, AXIS - 6);
    if (xOf(time) + 4 + pen.measureText(label).width < width) pen.fillText(label, xOf(time) + 4, height - 7);
  }
}

function update() {
  const name = $("#name").value.toLowerCase(), seconds = Number($("#seconds").value), size = $("#size").value / 100;
  matching = cards.filter((card) => card.seconds >= seconds && card.size >= size && card.file.toLowerCase().includes(name));
  chosen = matching.filter((card) => !period || (card.at <= period[1] && card.at + card.seconds >= period[0]));
  chosen.sort(ORDERS[$("#order").value]);
  const within = period ? `, from ${onAxis(period[0])} to ${onAxis(period[1])}` : "";
  $("#count").textContent = `${chosen.length.toLocaleString("en")} of ${counted(cards.length, "event")}${within}`;
  $("main").replaceChildren();
  addCards();
  drawTimeline();
}

$("#timeline").onpointerdown = (down) => {
  const canvas = down.target, timeAt = (x) => start + Math.min(Math.max(x / canvas.clientWidth, 0), 1) * (end - start);
  canvas.setPointerCapture(down.pointerId);
  canvas.onpointermove = ({ offsetX }) => {
    period = [timeAt(Math.min(offsetX, down.offsetX) - BAR), timeAt(Math.max(offsetX, down.offsetX) + BAR)];
    drawTimeline();
  };
  canvas.onpointermove(down);
  canvas.onlostpointercapture = () => {
    canvas.onpointermove = null;
    update();
  };
};
$("form").oninput = update;
$("form").onsubmit = (event) => event.preventDefault();
$("form").onreset = () => {
  period = null;
  setTimeout(update); // the fields are cleared after this
};
$("#previous").onclick = () => play(playing - 1);
$("#next").onclick = () => play(playing + 1);
$("#close").onclick = () => $("dialog").close();
$("dialog").onclose = () => $("video").pause();
onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && $("dialog").open) {
    event.preventDefault();
    play(playing + step);
  }
};
onresize = drawTimeline;

const filmed = spans.reduce((sum, span) => sum + span.seconds, 0);
document.title = $("h1").textContent = `Events in ${title}`;
$("#total").textContent =
  `${counted(cards.length, "event")} in ${asLength(filmed)} of footage` +
  (hasClock ? `, from ${asClock(start)} to ${asClock(end)}` : "");
for (const error of errors) $("#errors").append(Object.assign(document.createElement("li"), { textContent: error }));
update();
