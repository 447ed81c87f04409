// A browser never fetches a module again once that has failed, as it may when the network changes.

const RETRY_MS = 1000;

import("./main.js").catch((error) => {
  setTimeout(() => location.reload(), RETRY_MS);
  console.error(error);
});
