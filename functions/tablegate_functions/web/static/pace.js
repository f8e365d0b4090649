// How long to wait before asking again whether anything has changed. On Lambda each question is an invocation.

const QUICKEST_MS = 700;
const SLOWEST_MS = 30000;
// Half a minute after the last input or change, a write still shows within two seconds.
const SHARE_OF_IDLE_TIME = 1 / 20;

let activeAt = Date.now();
let wake = () => {};

const interval = () => Math.min(Math.max((Date.now() - activeAt) * SHARE_OF_IDLE_TIME, QUICKEST_MS), SLOWEST_MS);

export function noteActivity() {
  const wasSlow = interval() > QUICKEST_MS;
  activeAt = Date.now();
  if (wasSlow) wake();
}

export async function nextTurn(failures) {
  do {
    await new Promise((resume) => {
      wake = resume;
      setTimeout(resume, Math.min(interval() * 2 ** failures, SLOWEST_MS));
    });
  } while (document.hidden);
}

for (const name of ["keydown", "pointerdown", "pointermove", "wheel"]) addEventListener(name, noteActivity, { capture: true, passive: true });

for (const name of ["focus", "online", "visibilitychange"]) {
  addEventListener(name, () => {
    activeAt = Date.now();
    wake();
  });
}
