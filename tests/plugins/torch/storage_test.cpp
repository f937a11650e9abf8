#include <ATen/ops/arange.h>
#include <gtest/gtest.h>

#include <ladon/files.h>
#include <ladon/torch/checkpoint.h>
#include <ladon/torch/device.h>

#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

Tensors sample_tensors() {
  const at::Tensor numbers = at::arange(6, at::kDouble);
  return {{"matrix", numbers.view({2, 3}).to(at::kFloat)},
          {"half", numbers.narrow(0, 0, 3).to(at::kBFloat16)},
          {"scalar", numbers[5].to(at::kLong)},
          {"empty", numbers.narrow(0, 0, 0)},
          {"flags", numbers.gt(2)}};
}

void expect_same(const Tensors& found, const Tensors& expected) {
  ASSERT_EQ(found.size(), expected.size());
  for (const auto& [name, tensor] : expected) {
    EXPECT_EQ(found.at(name).scalar_type(), tensor.scalar_type()) << name;
    EXPECT_TRUE(found.at(name).equal(tensor)) << name;
  }
}

std::string error_of_header(const std::string& header, std::size_t data_bytes) {
  std::string bytes(8, '\0');
  bytes[0] = static_cast<char>(header.size());
  return error_of([&] { unpack_tensors(bytes + header + std::string(data_bytes, '\0')); });
}

TEST(Safetensors, ReadsBackWhatItWrote) {
  const TempDir dir;
  write_safetensors(dir.path() / "a.safetensors", sample_tensors());
  expect_same(read_safetensors(dir.path() / "a.safetensors"), sample_tensors());
}

TEST(Safetensors, AgreesWithThePythonPackageBothWays) {
  LADON_SKIP_WITHOUT_REFERENCE();
  const TempDir dir;
  write_safetensors(dir.path() / "ours", sample_tensors());
  run_reference({"rewrite_safetensors", dir.path() / "ours", dir.path() / "theirs"});
  expect_same(read_safetensors(dir.path() / "theirs"), sample_tensors());
}

TEST(Safetensors, EqualTensorsGiveEqualBytesWhateverTheirStrides) {
  const at::Tensor strided = at::arange(6, at::kFloat).view({2, 3}).t();
  EXPECT_EQ(pack_tensors({{"x", strided}}), pack_tensors({{"x", strided.contiguous()}}));
}

TEST(Safetensors, RefusesAFileCutAtAnyByte) {
  const std::string whole = pack_tensors(sample_tensors());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(unpack_tensors(whole.substr(0, size)), Error) << size;
  }
}

TEST(Safetensors, SaysWhatIsWrongWithAHeader) {
  EXPECT_EQ(error_of_header("[1]", 0), "its header is not a JSON object");
  EXPECT_EQ(error_of_header(R"({"x":{"dtype":"F32","shape":[-1],"data_offsets":[0,4]}})", 4),
            "the header's entry for 'x' is malformed");
  EXPECT_EQ(error_of_header(R"({"x":{"dtype":"F4","shape":[1],"data_offsets":[0,4]}})", 4),
            "'x' has the unsupported dtype F4");
  EXPECT_EQ(error_of_header(R"({"x":{"dtype":"F32","shape":[4611686018427387904],"data_offsets":[0,0]}})", 0),
            "the shape [4611686018427387904] of 'x' does not match its offsets");
  EXPECT_EQ(error_of_header(R"({"x":{"dtype":"F32","shape":[1],"data_offsets":[4,8]}})", 8),
            "'x' does not start where the tensor before ends");
  EXPECT_EQ(error_of_header(R"({"x":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}})", 5),
            "its tensors take 4 bytes, but it holds 5");
}

TEST(Safetensors, NamesAFileThatItCannotWrite) {
  EXPECT_EQ(error_of([] { write_safetensors("/dev/full", sample_tensors()); }),
            "cannot write /dev/full: No space left on device");
}

TEST(Checkpoint, SharesAPartWithTheCheckpointThatItReplaces) {
  const TempDir dir;
  const fs::path last = dir.path() / "checkpoints/last";
  Checkpoint::write(last, Map{{"step", 1}}, {{"model", sample_tensors()}});
  Checkpoint::write(dir.path() / "best", Map{{"step", 1}}, {{"model", Checkpoint(last).file("model")}});
  EXPECT_EQ(fs::hard_link_count(last / "model.safetensors"), 2U);

  Checkpoint::write(last, Map{{"step", 2}}, {{"model", Tensors()}});
  EXPECT_EQ(Checkpoint(last).state().get<int>("step"), 2);
  expect_same(Checkpoint(dir.path() / "best").read("model"), sample_tensors());
}

TEST(Checkpoint, AFailedWriteLeavesTheOldOne) {
  const TempDir dir;
  const fs::path last = dir.path() / "last";
  Checkpoint::write(last, Map{{"step", 1}}, {{"model", sample_tensors()}});
  EXPECT_ANY_THROW(Checkpoint::write(last, Map{{"step", 2}}, {{"model", Tensors()}, {"rest", dir.path() / "absent"}}));
  EXPECT_EQ(Checkpoint(last).state().get<int>("step"), 1);
  expect_same(Checkpoint(last).read("model"), sample_tensors());
}

TEST(Checkpoint, NoticesAChangeToAnyByteOfAnyFile) {
  const TempDir dir;
  const fs::path last = dir.path() / "last";
  Checkpoint::write(last, Map{{"step", 1}}, {{"model", sample_tensors()}}, {{"config.json", "{}"}});
  for (const fs::path& file : fs::directory_iterator(last)) {
    const std::string whole = read_file(file);
    for (std::size_t place = 0; place < whole.size(); ++place) {
      std::string changed = whole;
      changed[place] ^= 1;
      dir.write(file, changed);
      EXPECT_THROW(Checkpoint(last).verify(), DamagedCheckpoint) << file << " at " << place;
    }
    dir.write(file, whole);
  }
  EXPECT_NO_THROW(Checkpoint(last).verify());
}

TEST(Checkpoint, RefusesANewerFormat) {
  const TempDir dir;
  dir.write("state.json", R"({"format": 2})");
  EXPECT_EQ(error_of([&] { const Checkpoint checkpoint(dir.path()); }),
            "the checkpoint " + dir.path().string() +
                " has format 2, and this ladon reads up to 1\n  a newer ladon wrote it; use that one");
}

TEST(Device, MustBeWellFormedAndPresent) {
  const Config config(parse_yaml("a: cpu\nb: gpu\nc: xla:0", "test.yaml"));
  EXPECT_TRUE(config.get<c10::Device>("a").is_cpu());
  EXPECT_EQ(unquoted(error_of([&] { config.get<c10::Device>("b"); })),
            "test.yaml:2: b: expected a device such as cpu, cuda or cuda:1, found 'gpu'");
  EXPECT_EQ(unquoted(error_of([&] { config.get<c10::Device>("c"); })),
            "test.yaml:3: c: the device 'xla:0' is absent: this libtorch was built without xla\n  pass device=cpu");
}

}  // namespace
}  // namespace ladon::test
