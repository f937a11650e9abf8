// fmt's compiled part, for a binding that must not load fmt's shared library.

#include <fmt/format-inl.h>

template auto fmt::detail::thousands_sep_impl<char>(fmt::locale_ref) -> fmt::detail::thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl<char>(fmt::locale_ref) -> char;
