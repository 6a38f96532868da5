export default {
  // Relative links, so that dist/ can be copied to any static host.
  base: "./",
  build: { assetsInlineLimit: 0 },
  worker: { format: "es" },
};
