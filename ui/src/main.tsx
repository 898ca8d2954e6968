import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./kit/theme.css";
import "./kit/kit.css";
import "./kit/forms.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { client, followChanges } from "./bridge/queries";
import { App } from "./shell/App";
import { followTheme } from "./shell/theme";

followTheme();
followChanges();

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={client}>
      <App />
    </QueryClientProvider>,
  );
}
