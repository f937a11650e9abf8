#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>

#include <gtest/gtest.h>

#include <ladon/files.h>

#include "plugins/hub/repository.h"
#include "tests/plugins/hub/mock_server.h"
#include "tests/support/support.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;
using hub::Repository;
using hub::Settings;

const std::string commit(40, 'c');
const std::string config_id = "9e26dfeeb6e641a33dae4961196235bdb965b21b";  // git's, of "{}"
const std::string weights_sha256 = "9a129038d9a00aed0cf6a7ea059ca50a813449061ab87848cf1a13eafdf33b2c";  // of "weights"

// As on the real hub, a small file is a redirect within the server, and a large one a redirect to another.
class Hub : public testing::Test {
 protected:
  enum class Fault : std::uint8_t { none, cut_short, wrong_bytes, down, denied, gated, no_revision };

  Hub() { ::setenv("no_proxy", "127.0.0.1", 1); }

  MockServer::Reply answer_as_hub(const MockServer::Request& request) {
    if (busy_for-- > 0) return {429};
    if (fault == Fault::down) return {503};
    if (fault == Fault::gated) return {403, "X-Error-Code: GatedRepo\r\nX-Error-Message: Ask first.\r\n"};
    if (fault == Fault::no_revision) return {404, "X-Error-Code: RevisionNotFound\r\n"};
    if (fault == Fault::denied) return {401};
    const std::string about = "X-Repo-Commit: " + commit + "\r\n";
    if (request.path == "/org/model/resolve/main/config.json") return {307, about + "Location: /small\r\n"};
    if (request.path == "/small") return {200, about + "ETag: W/\"" + config_id + "\"\r\n", "{}"};
    if (request.path == "/org/model/resolve/main/hostile") return {200, about + "ETag: \"../../outside\"\r\n", "x"};
    if (request.path != "/org/model/resolve/main/weights") return {404, about};
    return {302, about + "X-Linked-Etag: \"" + weights_sha256 + "\"\r\nX-Linked-Size: 7\r\nLocation: " + storage.url() +
                     "/large\r\n"};
  }

  Settings settings(const std::string& endpoint) const {
    return {
        .endpoint = endpoint, .cache = cache.path(), .token = "secret", .first_pause = std::chrono::milliseconds(1)};
  }
  Repository model(bool offline = false) const {
    Settings chosen = settings(hub.url());
    chosen.offline = offline;
    return {chosen, "org/model", "main"};
  }

  // With `trickles`, each answer breaks off after one byte.
  MockServer::Reply answer_as_storage(const MockServer::Request& request) const {
    const std::string content = fault == Fault::wrong_bytes ? "weighta" : "weights";
    if (!trickles) return {200, "", content, fault == Fault::cut_short ? 3U : 0U};
    const std::size_t range = request.text.find("Range: bytes=");
    if (range == std::string::npos) return {200, "", content, content.size() - 1};
    const std::size_t first = std::stoul(request.text.substr(request.text.find('=', range) + 1));
    return {206, "Content-Range: bytes " + std::to_string(first) + "-6/7\r\n", content.substr(first),
            content.size() - first - 1};
  }
  fs::path folder() const { return cache.path() / "models--org--model"; }

  TempDir cache;
  std::atomic<Fault> fault = Fault::none;
  std::atomic<int> busy_for = 0;
  std::atomic<bool> trickles = false;
  MockServer storage{[this](const MockServer::Request& request) { return answer_as_storage(request); }};
  MockServer hub{[this](const MockServer::Request& request) { return answer_as_hub(request); }};
};

TEST_F(Hub, DownloadsIntoTheStandardLayoutOnce) {
  EXPECT_EQ(model().find("config.json"), folder() / "snapshots" / commit / "config.json");
  EXPECT_EQ(read_file(model().find("weights").value()), "weights");
  EXPECT_EQ(fs::read_symlink(model().find("weights").value()), "../../blobs/" + weights_sha256);
  EXPECT_EQ(read_file(folder() / "blobs" / config_id), "{}");
  EXPECT_EQ(read_file(folder() / "refs/main"), commit);
  EXPECT_EQ(storage.requests().size(), 1U);
}

TEST_F(Hub, SendsTheTokenToTheHubAndNowhereElse) {
  ASSERT_TRUE(model().find("weights"));
  for (const auto& request : hub.requests()) EXPECT_NE(request.text.find("Bearer secret"), std::string::npos);
  EXPECT_EQ(storage.requests().at(0).text.find("secret"), std::string::npos);
}

TEST_F(Hub, RanksThatAskAtOnceDownloadOnce) {
  std::vector<std::future<std::string>> ranks(4);
  for (auto& rank : ranks) rank = std::async(std::launch::async, [&] { return read_file(*model().find("weights")); });
  for (auto& rank : ranks) EXPECT_EQ(rank.get(), "weights");
  EXPECT_EQ(storage.requests().size(), 1U);
}

TEST_F(Hub, ABrokenDownloadLeavesNothingBehind) {
  fault = Fault::cut_short;
  EXPECT_THROW(model().find("weights"), Error);
  EXPECT_TRUE(fs::is_empty(folder() / "blobs"));

  fault = Fault::wrong_bytes;
  EXPECT_EQ(error_of([&] { model().find("weights"); }),
            "cannot download " + hub.url() +
                "/org/model/resolve/main/weights: its checksum is "
                "ea9c6d9b4fc9b2f41e73e074c6900a9d1efd1bde6ed3bc798f2eebad74a9c6db, expected " +
                weights_sha256);
  EXPECT_TRUE(fs::is_empty(folder() / "blobs"));
  EXPECT_FALSE(model(/*offline=*/true).find("weights"));

  fault = Fault::none;
  EXPECT_EQ(read_file(model().find("weights").value()), "weights");
}

TEST_F(Hub, TheCacheStandsInWhenTheHubIsDownOrSwitchedOff) {
  const fs::path file = model().find("weights").value();
  fault = Fault::down;
  EXPECT_EQ(model().find("weights"), file);

  const std::size_t asked = hub.requests().size();
  Repository offline = model(/*offline=*/true);
  EXPECT_EQ(offline.find("weights"), file);
  EXPECT_FALSE(offline.find("config.json"));
  EXPECT_EQ(offline.explain_absence("config.json"),
            "config.json of org/model is not in the cache " + cache.path().string() + ", and HF_HUB_OFFLINE is set");
  EXPECT_EQ(hub.requests().size(), asked);
}

TEST_F(Hub, AFailureDuringTheFirstDownloadIsNotTakenForAnAbsentFile) {
  Repository fresh = model();
  ASSERT_TRUE(fresh.find("config.json"));
  fault = Fault::denied;
  EXPECT_TRUE(error_of([&] { fresh.find("weights"); }).starts_with("the download of org/model broke off: "));
}

TEST_F(Hub, ABusyHubIsAskedFiveMoreTimes) {
  busy_for = 6;
  EXPECT_THROW(model().find("config.json"), hub::http::TransientFailure);
  EXPECT_EQ(hub.requests().size(), 6U);
  busy_for = 5;
  EXPECT_EQ(read_file(model().find("config.json").value()), "{}");
}

TEST_F(Hub, ADownloadGoesOnWhereItBroke) {
  trickles = true;
  EXPECT_EQ(read_file(model().find("weights").value()), "weights");
  EXPECT_EQ(storage.requests().size(), 7U);
}

TEST_F(Hub, TheCacheRemembersWhichFilesAModelLacks) {
  EXPECT_FALSE(model().find("absent"));
  EXPECT_TRUE(fs::exists(folder() / ".no_exist" / commit / "absent"));
  EXPECT_TRUE(model(/*offline=*/true).is_known("absent"));
  EXPECT_FALSE(model(/*offline=*/true).is_known("config.json"));

  const MockServer proxy([](const MockServer::Request&) { return MockServer::Reply{404}; });
  EXPECT_FALSE(Repository(settings(proxy.url()), "org/model", commit).find("config.json"));
  EXPECT_FALSE(model(/*offline=*/true).is_known("config.json"));
}

TEST_F(Hub, FollowsAMirrorThatForwardsWithoutTheToken) {
  const MockServer mirror([&](const MockServer::Request& request) {
    return MockServer::Reply{308, "Location: " + hub.url() + request.path + "\r\n"};
  });
  EXPECT_EQ(read_file(Repository(settings(mirror.url()), "org/model", "main").find("weights").value()), "weights");
  for (const auto& request : hub.requests()) EXPECT_EQ(request.text.find("secret"), std::string::npos);
}

TEST_F(Hub, TakesAMirrorsPlainSha1AndEscapesTheRevision) {
  const MockServer mirror([](const MockServer::Request&) {
    return MockServer::Reply{200, "X-Repo-Commit: " + commit + "\r\nETag: bf21a9e8fbc5a3846fb05b4fa0859e0917b2202f\r\n",
                             "{}"};
  });
  EXPECT_EQ(read_file(Repository(settings(mirror.url()), "org/model", "pr/v1+fp16").find("a").value()), "{}");
  EXPECT_EQ(mirror.requests().at(0).path, "/org/model/resolve/pr%2Fv1%2Bfp16/a");
}

TEST_F(Hub, SaysWhatTheHubsErrorCodeMeans) {
  fault = Fault::gated;
  Repository gated = model();
  EXPECT_FALSE(gated.find("weights"));
  EXPECT_TRUE(gated.explain_absence("weights").ends_with(
      "status 403: the model is gated; accept its terms on the hub, and set HF_TOKEN (Ask first.)"));
  fault = Fault::no_revision;
  EXPECT_EQ(error_of([&] { model().find("weights"); }), "the hub's model org/model has no revision 'main'");
}

TEST_F(Hub, WhatAKilledDownloadLeftIsRemoved) {
  const fs::path partial = cache.write("models--org--model/blobs/" + weights_sha256 + ".incomplete-0badf00d", "wei");
  const fs::path live = cache.write(partial.string() + "1", "w");
  fs::last_write_time(partial, fs::last_write_time(partial) - std::chrono::hours(2));
  EXPECT_EQ(read_file(model().find("weights").value()), "weights");
  EXPECT_FALSE(fs::exists(partial));
  EXPECT_TRUE(fs::exists(live));
}

TEST_F(Hub, GivesUpOnASilentServer) {
  const fs::path file = model().find("weights").value();
  const Listener silent = listen_on_loopback();
  Settings hasty = settings("http://127.0.0.1:" + std::to_string(silent.port));
  hasty.metadata_timeout = std::chrono::seconds(1);
  EXPECT_EQ(Repository(hasty, "org/model", "main").find("weights"), file);
  ::close(silent.socket);
}

TEST_F(Hub, TellsAnAbsentFileFromADeniedModel) {
  Repository open = model();
  EXPECT_FALSE(open.find("absent"));
  EXPECT_EQ(open.explain_absence("absent"), "the hub's model org/model has no absent");

  fault = Fault::denied;
  Repository gated = model();
  EXPECT_FALSE(gated.find("weights"));
  EXPECT_EQ(gated.explain_absence("weights"),
            "weights of org/model is not in the cache " + cache.path().string() + ", and " + hub.url() +
                " answered with status 401: the model does not exist, or it needs an HF_TOKEN with access");
}

TEST_F(Hub, NoNameLeadsOutOfTheCache) {
  EXPECT_EQ(error_of([&] { model().find("hostile"); }), "the hub gave no usable ETag for hostile");
  EXPECT_EQ(error_of([&] { model().find("../x"); }), "'../x' is not a plain file name");
  EXPECT_EQ(error_of([] { Repository({}, "gpt2", "../x"); }), "'../x' is not a branch, a tag or a commit");
  for (const char* name : {"", "../a", "/a", "a/", "a/b/c", "a b"})
    EXPECT_FALSE(Repository::is_valid_name(name)) << name;
}

TEST_F(Hub, SharesItsCacheWithThePythonClientBothWays) {
  if (!reference_python()) GTEST_SKIP() << "needs the reference packages: scripts/test --reference";
  const auto python_download = [](std::vector<std::string> argv) {
    argv.insert(argv.begin(), {*reference_python(), source_dir() / "tests/plugins/reference.py", "hub_download"});
    const RunResult result = run_program(argv);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  };
  const fs::path ours = model().find("weights").value();
  EXPECT_EQ(python_download({"org/model", "weights", cache.path()}), ours.string() + "\n");

  fs::remove_all(folder());
  const std::string theirs = python_download({"org/model", "config.json", cache.path(), hub.url()});
  EXPECT_EQ(model(/*offline=*/true).find("config.json").value().string() + "\n", theirs);
}

// Sets variables for one test, and then puts back what was there.
class HubEnvironment : public testing::Test {
 protected:
  HubEnvironment() {
    for (const char* name : {"HF_ENDPOINT", "HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME",
                             "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_OFFLINE",
                             "TRANSFORMERS_OFFLINE", "HF_HUB_DISABLE_IMPLICIT_TOKEN"}) {
      with(name, "");
    }
  }
  ~HubEnvironment() override {
    for (const auto& [name, value] : before_)
      value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
  }

  void with(const char* name, const std::string& value) {
    const char* old = std::getenv(name);
    before_.emplace(name, old != nullptr ? std::optional<std::string>(old) : std::nullopt);
    ::setenv(name, value.c_str(), 1);
  }

 private:
  std::map<std::string, std::optional<std::string>> before_;
};

TEST_F(HubEnvironment, TheMoreSpecificVariableWins) {
  const TempDir home;
  with("HOME", home.path());
  EXPECT_EQ(Settings::from_environment().cache, home.path() / ".cache/huggingface/hub");
  with("XDG_CACHE_HOME", "~/xdg");
  EXPECT_EQ(Settings::from_environment().cache, home.path() / "xdg/huggingface/hub");
  with("HF_HOME", "~/hf");
  EXPECT_EQ(Settings::from_environment().cache, home.path() / "hf/hub");
  with("HF_HUB_CACHE", "~/models");
  EXPECT_EQ(Settings::from_environment().cache, home.path() / "models");
  with("HF_HUB_CACHE", "$HOME/${HF_TOKEN}x/$LADON_UNSET/${");
  EXPECT_EQ(Settings::from_environment().cache, home.path() / "x/$LADON_UNSET/${");

  home.write("hf/token", "from-file\n");
  EXPECT_EQ(Settings::from_environment().token, "from-file");
  with("HF_TOKEN", "from-variable");
  EXPECT_EQ(Settings::from_environment().token, "from-variable");
  with("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
  EXPECT_EQ(Settings::from_environment().token, "");
}

TEST_F(HubEnvironment, ReadsTheEndpointTheSwitchAndTheTimeOuts) {
  const TempDir home;
  with("HF_HOME", home.path());
  with("HF_ENDPOINT", "http://127.0.0.1/");
  with("HF_HUB_OFFLINE", "True");
  with("HF_HUB_ETAG_TIMEOUT", "1500000000");
  const Settings settings = Settings::from_environment();
  EXPECT_EQ(settings.endpoint, "http://127.0.0.1");
  EXPECT_TRUE(settings.offline);
  EXPECT_EQ(settings.metadata_timeout.count(), 1'500'000'000);

  with("HF_HUB_DOWNLOAD_TIMEOUT", "soon");
  EXPECT_EQ(error_of(Settings::from_environment),
            "HF_HUB_DOWNLOAD_TIMEOUT must be a whole number of seconds, found 'soon'");
}

}  // namespace
}  // namespace ladon::test
