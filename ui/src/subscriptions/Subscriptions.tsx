// The register of subscriptions, against what has arrived.

import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { Concern, Registered } from "../generated";
import { Badge } from "../kit/Badge";
import { FormDialog, openDialog } from "../kit/Dialog";
import { PathField, Select } from "../kit/fields";
import { capital, dotted, moment, number, shopName } from "../kit/format";
import { Button, Empty, Field, Heading, Loaded, Notice, Table } from "../kit/parts";
import { TROUBLES } from "../kit/vocabulary";
import { openConnect } from "../reconcile/Shops";
import { More } from "../shell/Palette";
import { search, showDelivery } from "../shell/route";
import { attempt, tell, track } from "../shell/Tasks";

const SOURCES = { toml: "app file", api: "Admin API", typed: "typed" };

function openRead() {
  openDialog(
    <FormDialog
      title="Read shopify.app.toml"
      action="Read"
      onSubmit={(field) =>
        call("read_subscriptions", { file: field("file"), environment: field("environment") }).then(tell)
      }
    >
      <PathField
        label="File"
        name="file"
        kind="file"
        hint="Read it again after each change: what is gone from it is marked as removed."
      />
      <Field label="Environment" name="environment" placeholder="From the file's name" />
    </FormDialog>,
  );
}

function openFetch(shops: string[]) {
  if (shops.length === 0) return openConnect();
  const fetch = (shop: string, environment: string) =>
    track("Reading Shopify", "fetch_subscriptions", { shop, environment }).then(tell);
  openDialog(
    <FormDialog
      title="Read subscriptions from Shopify"
      action="Read"
      onSubmit={(field) => fetch(field("shop"), field("environment"))}
    >
      <Select
        label="Shop"
        name="shop"
        options={Object.fromEntries(shops.map((shop) => [shop, shop]))}
        hint="Shopify lists only those that the app has made by API."
      />
      <Field label="Environment" name="environment" placeholder="production" />
    </FormDialog>,
  );
}

function openAdd() {
  function add(field: (name: string) => string) {
    const [topic, address, api_version] = [field("topic"), field("address"), field("version")];
    return call("add_subscription", {
      typed: {
        topic,
        address,
        api_version,
        shop: field("shop"),
        environment: field("environment"),
        owner: field("owner"),
      },
    });
  }
  openDialog(
    <FormDialog title="Add a subscription" action="Add" onSubmit={add}>
      <div className="fields">
        <Field label="Topic" name="topic" required placeholder="orders/create" />
        <Field label="API version" name="version" placeholder="2027-01" />
      </div>
      <Field label="Address" name="address" required placeholder="https://app.example/webhooks" />
      <div className="fields">
        <Field label="Shop" name="shop" placeholder="Every shop" />
        <Field label="Environment" name="environment" placeholder="production" />
        <Field label="Owner" name="owner" />
      </div>
    </FormDialog>,
  );
}

function openOwner({ id, topic, owner }: Registered) {
  openDialog(
    <FormDialog
      title={`Who owns ${topic}`}
      action="Save"
      onSubmit={(field) => call("own_subscription", { id, owner: field("owner") })}
    >
      <Field label="Owner" name="owner" defaultValue={owner ?? ""} />
    </FormDialog>,
  );
}

function Concerns({ concerns }: { concerns: Concern[] }) {
  return [...new Map(concerns.map((concern) => [concern.text, concern])).values()].map(({ text, first, query }) => (
    <Notice key={text} tone="wary">
      <b>{capital(text)}.</b> {first}{" "}
      <Button kind="link" onClick={() => search(query)}>
        Show the cards
      </Button>
    </Notice>
  ));
}

function Line({ line }: { line: Registered }) {
  const { id, last_failure: failure } = line;
  return (
    <tr>
      <td className="loose">
        <b>{line.topic}</b>{" "}
        {line.concerns.map(({ trouble }) => (
          <Badge key={trouble} look={TROUBLES[trouble]} />
        ))}
        {line.removed_at && line.concerns.length === 0 && (
          <Badge look={{ label: "Replaced", tone: "plain", mark: "skip" }} />
        )}
        <br />
        <small className="quiet">{line.address}</small>
      </td>
      <td className="loose">
        {dotted(line.shop ? shopName(line.shop) : "every shop", line.api_version)}
        <br />
        <small className="quiet">{dotted(line.environment, SOURCES[line.source], line.owner)}</small>
      </td>
      <td className="tight">
        {line.last_receipt ? (
          <Button kind="link" onClick={() => search(line.query)}>
            {moment(line.last_receipt)}
          </Button>
        ) : (
          "never"
        )}
        <br />
        <small className="quiet">{number(line.receipts)} in all</small>
      </td>
      <td className="loose">
        {failure !== null && (
          <Button kind="link" onClick={() => showDelivery(failure)}>
            {line.last_error}
          </Button>
        )}
      </td>
      <td>
        <div className="buttons">
          <More
            small
            label={`More for ${line.topic}`}
            actions={[
              { title: "Say who owns it…", run: () => openOwner(line) },
              { title: "Take it off the register", run: () => attempt(() => call("remove_subscription", { id })) },
            ]}
          />
        </div>
      </td>
    </tr>
  );
}

export function Subscriptions() {
  const shops = useCall("shops", {}).data?.map(({ shop }) => shop) ?? [];
  return (
    <section className="pane">
      <Heading
        title="Subscriptions"
        facts="What your app should receive, against what it does. This changes nothing in Shopify."
      >
        <Button onClick={openAdd}>Add one</Button>
        <Button onClick={() => openFetch(shops)}>Read from Shopify</Button>
        <Button kind="primary" onClick={openRead}>
          Read shopify.app.toml
        </Button>
      </Heading>
      <Loaded query={useCall("register", {}, { refetchInterval: 5000 })}>
        {({ subscriptions, strays }) =>
          subscriptions.length === 0 ? (
            <Empty title="The register is empty">
              Fill it to see silent topics, unregistered traffic and versions near retirement.
            </Empty>
          ) : (
            <>
              <Concerns concerns={[...subscriptions.flatMap((line) => line.concerns), ...strays]} />
              <Table titles={["Topic and address", "For", "Last receipt", "Last error", ""]}>
                {subscriptions.map((line) => (
                  <Line key={line.id} line={line} />
                ))}
              </Table>
            </>
          )
        }
      </Loaded>
    </section>
  );
}
