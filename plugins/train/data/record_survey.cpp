#include "plugins/train/data/record_survey.h"

#include <algorithm>

#include "core/text/text.h"

namespace ladon::train {

void RecordSurvey::add(std::string_view text, std::string_view completion) {
  const auto hashes_of = [](std::string_view bytes) -> std::array<std::uint64_t, 2> {
    return {std::hash<std::string_view>()(bytes), text::stable_hash(bytes)};
  };
  entries_.write_value(Entry{hashes_of(text), hashes_of(completion), records_++});
}

RecordSurvey::Marks RecordSurvey::finish(const ChooseTexts& choose_held_out) {
  const Mapping mapping(entries_.flush(), entries_.size(), Mapping::Access::write);
  const std::span<Entry> entries = mapping.array<Entry>(0, records_);
  std::sort(entries.begin(), entries.end());
  // Calls `visit` with the entries of each text, and with the number of its first record.
  const auto for_each_text = [&](const auto& visit) {
    for (auto begin = entries.begin(); begin != entries.end();) {
      const auto end = std::find_if(begin, entries.end(), [&](const Entry& each) { return each.text != begin->text; });
      const std::span<const Entry> group(begin, end);
      visit(group, std::ranges::min(group, {}, &Entry::record).record);
      begin = end;
    }
  };

  Marks marks{.is_repeat = std::vector<bool>(records_), .is_held_out = std::vector<bool>(records_)};
  std::vector<bool> is_first(records_);
  for_each_text([&](std::span<const Entry> group, std::size_t first) {
    is_first[first] = true;
    ++marks.texts;
    for (std::size_t i = 1; i < group.size(); ++i) {
      marks.is_repeat[group[i].record] = group[i].completion == group[i - 1].completion;
    }
  });

  const std::vector<bool> chosen = choose_held_out(marks.texts);
  for (std::size_t record = 0, number = 0; record < records_; ++record) {
    if (is_first[record]) marks.is_held_out[record] = chosen[number++];
  }
  for_each_text([&](std::span<const Entry> group, std::size_t first) {
    const bool is_held_out = marks.is_held_out[first];
    for (const Entry& entry : group) marks.is_held_out[entry.record] = is_held_out;
  });
  return marks;
}

}  // namespace ladon::train
