import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // The CSP allows no data: URLs, and the pages load from disk, where size matters little.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 2000,
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
