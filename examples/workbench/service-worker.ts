// Lets the page reload offline. It prefers the network, so a new build is never hidden by the cache.

/** The DOM type declarations omit the events of a service worker. */
interface ServiceWorkerEvent extends Event {
  request: Request;
  waitUntil(promise: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

const CACHE_NAME = "discriminant-workbench";
const FILE_URLS = ["index.html", "style.css", "main.js"].map((name) => new URL(name, location.href).href);

async function fetchWithFallback(request: Request, cacheKey: string): Promise<Response> {
  const cache = await caches.open(CACHE_NAME);
  try {
    const response = await fetch(request);
    if (response.ok) await cache.put(cacheKey, response.clone());
    return response;
  } catch {
    return (await cache.match(cacheKey)) ?? Response.error();
  }
}

addEventListener("install", (event) => {
  (event as ServiceWorkerEvent).waitUntil(caches.open(CACHE_NAME).then((cache) => cache.addAll(FILE_URLS)));
});

addEventListener("fetch", (event) => {
  const { request } = event as ServiceWorkerEvent;
  const url = request.url.replace(/[?#].*/, "").replace(/\/$/, "/index.html");
  if (FILE_URLS.includes(url)) (event as ServiceWorkerEvent).respondWith(fetchWithFallback(request, url));
});
