//! Generates the pages' types from the table of commands, and fails when the checked-in file is stale.

use std::{any::TypeId, collections::BTreeMap, collections::HashSet};

use hookproof_workbench::{Error, Progress};
use ts_rs::{Config, TS, TypeVisitor};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/ui/src/generated.ts");

pub struct Bindings {
    config: Config,
    visited: HashSet<TypeId>,
    declarations: BTreeMap<String, String>,
    commands: Vec<String>,
}

impl TypeVisitor for Bindings {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if self.visited.insert(TypeId::of::<T>()) {
            if T::output_path().is_some() {
                let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
                let namesake = self.declarations.insert(T::ident(&self.config), declaration);
                assert_eq!(namesake, None, "two types have one name in TypeScript");
            }
            T::visit_dependencies(self);
            T::visit_generics(self);
        }
    }
}

impl Bindings {
    pub fn name<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
    }

    pub fn command<Result: TS + 'static>(&mut self, name: &str, arguments: &[String]) {
        let result = self.name::<Result>();
        self.commands.push(format!("  {name}: {{ args: {{ {} }}, result: {result} }},\n", arguments.join(", ")));
    }
}

#[test]
fn the_generated_types_are_current() {
    let config = Config::new().with_large_int("number");
    let mut bindings =
        Bindings { config, visited: HashSet::new(), declarations: BTreeMap::new(), commands: Vec::new() };
    crate::commands::describe(&mut bindings);
    bindings.visit::<Error>();
    bindings.visit::<Progress>();
    let generated = format!(
        "// Generated from Rust by `UPDATE=1 cargo test --bin hookproof-desktop`. Do not edit.\n\n{}\nexport type Commands = {{\n{}}};\n",
        bindings.declarations.into_values().collect::<Vec<_>>().join("\n"),
        bindings.commands.concat(),
    );
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(FILE, &generated).unwrap();
    }
    assert!(std::fs::read_to_string(FILE).unwrap() == generated, "run `UPDATE=1 cargo test --bin hookproof-desktop`");
}
