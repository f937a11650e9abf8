#pragma once

// How LADON_DESCRIBE works. The macro may stand in any namespace, where argument-dependent lookup would not find a
// function for another library's struct. So it instantiates Describe, which defines a friend of Description<Struct>,
// and that friend is found from everywhere.

namespace ladon {

class Fields;

namespace detail {

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#pragma GCC diagnostic ignored "-Wunused-function"
#endif
template <class Struct>
struct Description {
  /// Its return type is unknown, and so it cannot be called, until Describe has defined it.
  friend auto describer(Description);
};
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

template <class Struct, void (*function)(Fields&, Struct&)>
struct Describe {
  friend auto describer(Description<Struct> /*tag*/) { return function; }
};

}  // namespace detail
}  // namespace ladon

// A macro cannot call itself, but it can leave a call for the next scan. The scans suffice for 256 members.
#define LADON_DETAIL_SCAN_256(...) \
  LADON_DETAIL_SCAN_64(LADON_DETAIL_SCAN_64(LADON_DETAIL_SCAN_64(LADON_DETAIL_SCAN_64(__VA_ARGS__))))
#define LADON_DETAIL_SCAN_64(...) \
  LADON_DETAIL_SCAN_16(LADON_DETAIL_SCAN_16(LADON_DETAIL_SCAN_16(LADON_DETAIL_SCAN_16(__VA_ARGS__))))
#define LADON_DETAIL_SCAN_16(...) \
  LADON_DETAIL_SCAN_4(LADON_DETAIL_SCAN_4(LADON_DETAIL_SCAN_4(LADON_DETAIL_SCAN_4(__VA_ARGS__))))
#define LADON_DETAIL_SCAN_4(...) LADON_DETAIL_SCAN(LADON_DETAIL_SCAN(LADON_DETAIL_SCAN(__VA_ARGS__)))
#define LADON_DETAIL_SCAN(...) __VA_ARGS__
#define LADON_DETAIL_PARENTHESES ()
#define LADON_DETAIL_NEXT_FIELDS() LADON_DETAIL_FIELDS
#define LADON_DETAIL_FIELDS(member, ...)      \
  ladon_fields(#member, ladon_struct.member); \
  __VA_OPT__(LADON_DETAIL_NEXT_FIELDS LADON_DETAIL_PARENTHESES(__VA_ARGS__))
