//! Results as JUnit XML, which CI systems show.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

pub enum Ending {
    Passed,
    Failed(String),
    Skipped(String),
}

/// Each suite is a name, and its cases' names and endings.
pub fn write(title: &str, suites: impl IntoIterator<Item = (String, Vec<(String, Ending)>)>) -> String {
    let mut report = Report::new(title);
    for (name, cases) in suites {
        let mut suite = TestSuite::new(&name);
        for (case, ending) in cases {
            let (mut status, text) = match ending {
                Ending::Passed => (TestCaseStatus::success(), String::new()),
                Ending::Failed(text) => (TestCaseStatus::non_success(NonSuccessKind::Failure), text),
                Ending::Skipped(text) => (TestCaseStatus::skipped(), text),
            };
            status.set_message(text.lines().next().unwrap_or_default()).set_description(&text);
            let mut case = TestCase::new(case, status);
            case.set_classname(&name);
            suite.add_test_case(case);
        }
        report.add_test_suite(suite);
    }
    report.to_string().expect("a string can be written to")
}
