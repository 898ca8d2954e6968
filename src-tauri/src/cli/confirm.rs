//! Acts that cannot be undone wait for a person to type the number that they are about.

use std::io::{self, IsTerminal};

use hookproof_workbench::{Code, Error, Result};

use crate::output::defuse;

/// `deed` is such as "erase 12 deliveries".
pub fn ask(deed: &str, number: usize) -> Result<usize> {
    let refusal = Error::new(Code::Refused, format!("This would {deed}."));
    if !io::stdin().is_terminal() {
        return Err(refusal.then(format!("Nothing was done. To go on, add --confirm {number}.")));
    }
    eprint!("This will {}.\nType the number to go on: ", defuse(deed));
    let mut typed = String::new();
    io::stdin().read_line(&mut typed)?;
    typed.trim().replace(',', "").parse().map_err(|_| refusal.then("Nothing was done."))
}
