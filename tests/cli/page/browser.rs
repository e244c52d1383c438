//! Runs `steps.js` in a headless browser, against pages served from a scratch folder on the loopback address.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use serde_json::Value;

use crate::support::Folder;

const PATIENCE: Duration = Duration::from_secs(180);

/// No name resolves, so the browser's own services reach nothing.
const FIREFOX_PREFERENCES: &str = r#"
    user_pref("network.dns.disabled", true);
    user_pref("network.captive-portal-service.enabled", false);
    user_pref("network.connectivity-service.enabled", false);
    user_pref("datareporting.policy.dataSubmissionEnabled", false);"#;

/// The first of `names` that is installed. With none, the test fails.
fn installed(names: &[&str]) -> Command {
    let found = names.iter().find(|name| Command::new(name).arg("--version").output().is_ok());
    Command::new(found.unwrap_or_else(|| panic!("this test needs one of {names:?} on the PATH")))
}

pub fn chromium(folder: &Folder) -> Command {
    let mut command = installed(&["chromium", "chromium-browser", "google-chrome"]);
    command.args(["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]);
    command.args(["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]);
    // Without a debugging port, the headless shell quits once the page has loaded.
    command.arg("--remote-debugging-port=0").arg(format!("--user-data-dir={}", folder.path("profile").display()));
    // Chromium will not start as root with its sandbox on.
    if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
        command.arg("--no-sandbox");
    }
    command
}

pub fn firefox(folder: &Folder) -> Command {
    let mut command = installed(&["firefox-esr", "firefox"]);
    folder.write("profile/user.js", FIREFOX_PREFERENCES);
    command.env("HOME", folder.path("")).args(["--headless", "--no-remote", "--profile"]).arg(folder.path("profile"));
    command
}

/// What the steps saw.
pub fn drive(mut browser: Command, folder: &Folder) -> Value {
    folder.write(
        "steps.html",
        format!("<!doctype html><meta charset=utf-8><body><script>{}</script>", include_str!("steps.js")),
    );
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/steps.html", listener.local_addr().unwrap());
    let ((sender, posted), root) = (mpsc::channel(), folder.path(""));
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // A browser opens spare connections and leaves them silent.
            let (root, sender): (PathBuf, _) = (root.clone(), sender.clone());
            std::thread::spawn(move || answer(&stream, &root, &sender));
        }
    });
    let mut child = browser.arg(address).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let seen = posted.recv_timeout(PATIENCE);
    child.kill().unwrap();
    child.wait().unwrap();
    serde_json::from_slice(&seen.expect("the browser finishes the steps")).unwrap()
}

fn answer(mut stream: &TcpStream, root: &Path, posted: &Sender<Vec<u8>>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    if let Some(length) =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())
    {
        let mut body = vec![0; length];
        reader.read_exact(&mut body).ok()?;
        return posted.send(body).ok();
    }
    let page = std::fs::read(root.join(Path::new(head.first()?.split(' ').nth(1)?).file_name()?)).unwrap_or_default();
    let length = page.len();
    write!(
        stream,
        "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
    )
    .ok()?;
    stream.write_all(&page).ok()
}
