// Keeps the chat at its end as it grows, until the reader scrolls up.

const NEAR_THE_END = 60;

export function scrolling(scroller, content) {
  const introduced = new WeakSet();
  let isFollowing = true;
  let last = 0;

  // A request that is taller than the screen is shown from its start, and its buttons come after it.
  function keepUp() {
    if (!isFollowing || !scroller.clientHeight) return;
    const request = [...content.querySelectorAll(".request:has(.choices)")].find((it) => !introduced.has(it));
    if (request) introduced.add(request);
    scroller.scrollTo(0, scroller.scrollHeight);
    if (request?.getBoundingClientRect().top < scroller.getBoundingClientRect().top) {
      request.scrollIntoView();
      isFollowing = false;
    }
    last = scroller.scrollTop;
  }

  scroller.addEventListener("scroll", () => {
    const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
    if (scroller.scrollTop !== last && (isAtEnd || scroller.scrollTop < last)) isFollowing = isAtEnd;
    last = scroller.scrollTop;
  });
  const observer = new ResizeObserver(keepUp);
  observer.observe(content);
  observer.observe(scroller);

  return {
    toEnd() {
      isFollowing = true;
      keepUp();
    },
  };
}
