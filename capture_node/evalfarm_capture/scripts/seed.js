// Fills the app's local storage before its own scripts run.
((origin, items) => {
  if (location.origin !== origin || window !== top) return;
  for (const [key, value] of Object.entries(items)) localStorage.setItem(key, value);
})
