#pragma once

#include <filesystem>
#include <string>

#include "tests/support/support.h"

namespace ladon::test {

inline constexpr const char* chromium = "/usr/bin/chromium";

/// Runs a JavaScript function body on a page in `dir`, and returns what it has passed to `say`, a line each.
inline std::string run_on_page(const TempDir& dir, const std::string& page, const std::string& code,
                               const std::string& address = "") {
  const std::string tools = R"(
      const all = (selector) => [...document.querySelectorAll(selector)];
      const texts = (selector) => all(selector).map((each) => each.textContent).join();
      const set = (id, value) => { const control = document.getElementById(id); control.value = value; (control.onchange ?? control.oninput)(); };
      const said = [];
      const say = (...facts) => said.push(facts.join(" | ") + "\n");
      addEventListener("error", (event) => say(event.message));)";
  dir.write("probe.html",
            dir.read(page) + "<script>{" + tools + "try {" + code +
                "} catch (error) { say(error); } document.documentElement.textContent = said.join(''); }</script>");
  const RunResult result =
      run_program({chromium, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                   "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + (dir.path() / "browser").string(),
                   "--dump-dom", "file://" + (dir.path() / "probe.html").string() + address},
                  {.env = {{"HOME", dir.path()}}});
  const std::size_t start = result.out.find('>', result.out.find("<html")) + 1;
  return result.out.substr(start, result.out.rfind("</html>") - start);
}

}  // namespace ladon::test
