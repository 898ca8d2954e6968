// The shops whose Admin API can be read.

import { useState } from "react";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { Access } from "../generated";
import { FormDialog, openDialog } from "../kit/Dialog";
import { inFull } from "../kit/format";
import { Button, Choice, Empty, Field, Loaded, Table } from "../kit/parts";
import { Home, SecretFields, secretOf } from "../settings/secret";
import { attempt, tell, track } from "../shell/Tasks";

export const openConnect = () => openDialog(<Connect />);

function report({ shop, readable, sees_all_orders, problem }: Access) {
  if (problem) return tell(`${shop} cannot be read: ${problem}.`, "bad");
  const blind = sees_all_orders ? "" : " Orders older than 60 days are invisible to it.";
  tell(`The token of ${shop} reads: ${readable.join(", ").replace("_", " ") || "nothing"}.${blind}`);
}

function Connect() {
  const [way, setWay] = useState<"token" | "client">("token");
  async function connect(field: (name: string) => string) {
    const [shop, client_id, endpoint] = [field("shop"), field("client_id"), field("endpoint")];
    report(await track("Asking Shopify", "connect_shop", { shop, secret: secretOf(field), client_id, endpoint }));
  }
  return (
    <FormDialog title="Connect a shop" action="Connect" onSubmit={connect}>
      <p>Hookproof only reads, and leaves most of the API's allowance to your app.</p>
      <Field label="Shop" name="shop" required placeholder="north.myshopify.com" />
      <Choice
        kind="segments"
        label="With"
        options={[
          ["token", "An access token"],
          ["client", "Client credentials"],
        ]}
        value={way}
        onChange={setWay}
      />
      {way === "client" && (
        <Field label="Client id" name="client_id" required hint="These work only in your own stores." />
      )}
      {way === "client" ? (
        <SecretFields label="Client secret" variable="SHOPIFY_API_SECRET" />
      ) : (
        <SecretFields label="Access token" variable="SHOPIFY_TOKEN" hint="Never a refresh token." />
      )}
      <details>
        <summary>More</summary>
        <Field label="A stand-in for Shopify on this computer" name="endpoint" placeholder="http://127.0.0.1:4000" />
      </details>
    </FormDialog>
  );
}

export function Shops() {
  return (
    <>
      <div className="bar">
        <p className="quiet">A connected shop can be reconciled, and its subscriptions read.</p>
        <Button kind="primary" onClick={openConnect}>
          Connect a shop
        </Button>
      </div>
      <Loaded query={useCall("shops", {})}>
        {(shops) =>
          shops.length === 0 ? (
            <Empty title="No shop is connected">Until one is, nothing is ever asked of Shopify.</Empty>
          ) : (
            <Table titles={["Shop", "Secret", "Reconciled up to", ""]}>
              {shops.map(({ shop, home, place, watermark }) => (
                <tr key={shop}>
                  <td className="loose">
                    <b>{shop}</b>
                  </td>
                  <td>
                    <Home home={home} place={place} />
                  </td>
                  <td>{watermark ? inFull(watermark) : "never"}</td>
                  <td>
                    <div className="buttons">
                      <Button
                        kind="small"
                        onClick={() => attempt(() => track("Asking Shopify", "shop_access", { shop }).then(report))}
                      >
                        Test
                      </Button>
                      <Button kind="small" onClick={() => attempt(() => call("disconnect_shop", { shop }))}>
                        Disconnect
                      </Button>
                    </div>
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
    </>
  );
}
