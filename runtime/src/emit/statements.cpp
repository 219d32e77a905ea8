#include "emit/statements.hpp"

#include <utility>

#include <gridloom/build_options.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "emit/declarations.hpp"
#include "emit/expressions.hpp"
#include "emit/pieces.hpp"
#include "emit/walks.hpp"

namespace gridloom::detail::ir {
namespace {

/// Some drivers print %% as it stands, so a % becomes one more of the `arguments`.
std::string printf_literal(std::string_view text, std::string& arguments) {
  std::string result;
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && !contains("\"\\?", {&c, 1});
    if (c == '%') arguments += R"(, "%")";
    result += c == '%' ? "%s"
              : plain  ? std::string(1, c)
                       : formatted("\\{:03o}", static_cast<unsigned>(static_cast<unsigned char>(c)));
  }
  return result;
}

/// Each computed value gets a line and a name. Host numbers and addresses are written out where they are used.
class BodyWriter {
 public:
  BodyWriter(const Module& module, Function function, const FunctionStyle& style)
      : module_(module),
        function_(function),
        style_(style),
        pieces_(cut_into_pieces(module, function, style.largest_whole)),
        texts_(module.size()),
        layouts_(module.size()) {}

  std::string run() {
    for (NodeId id = 1; id < function_.end; ++id) {
      const Op op = module_[id].op;
      if (pieces_.of[id] == id) {
        std::swap(code_, outside_piece_);
        last_closed_ = 0;
      }
      if (is_global(op)) {
        texts_[id] = global(module_[id]);
      } else if (id > function_.begin) {
        is_statement(op) ? statement(id) : value(id);
      }
      if (pieces_.of[id] != 0 && pieces_.of[id] != pieces_.of[id + 1]) end_piece(pieces_.of[id]);
    }
    if (piece_functions_.empty()) return formatted("{} {{\n{}}}\n\n", style_.head, code_);
    return formatted(
        "typedef struct {{\n{1}  char unused;\n}} {0}_frame;\n\n{2}{3} {{\n  {0}_frame frame, *const f = "
        "&frame;\n{4}}}\n\n",
        style_.name, frame_, piece_functions_, style_.head, code_);
  }

 private:
  void line(std::string_view text) {
    code_.append(2 * (open_.size() + 1), ' ').append(text) += '\n';
    last_closed_ = 0;
  }

  void end_piece(NodeId first) {
    piece_functions_ +=
        formatted("static __attribute__((noinline)) void {0}_{1}(const loom_context* c, {0}_frame* f) {{\n{2}}}\n\n",
                  style_.name, first, code_);
    code_ = std::exchange(outside_piece_, {});
    line(formatted("{}_{}(c, f);", style_.name, first));
  }

  /// Names the node, and gives it `first` as its value unless that is empty. What several pieces use lies in a frame.
  /// Nothing is const: clang follows the initializers of such, which for a mesh of selects takes exponential time.
  void declare(NodeId id, std::string_view type, const std::string& first) {
    const std::string name = formatted("{}{}", module_[id].op == Op::variable ? 'x' : 'v', names_++);
    if (pieces_.is_shared[id]) {
      frame_ += formatted("  {} {};\n", type, name);
      if (!first.empty()) line(formatted("f->{} = {};", name, first));
    } else {
      line(formatted("{} {}{}{};", type, name, first.empty() ? "" : " = ", first));
    }
    texts_[id] = (pieces_.is_shared[id] ? "f->" : "") + name;
  }
  void define(NodeId id, const std::string& text) { declare(id, type_of_value(module_, module_[id]), text); }
  /// For an input or a loop's index, which has a name already.
  void adopt(NodeId id, std::string_view name) {
    texts_[id] = name;
    if (pieces_.is_shared[id]) define(id, std::string(name));
  }
  [[nodiscard]] Named named(NodeId id) const { return {module_[id], texts_[id]}; }

  [[nodiscard]] std::string global(const Node& node) const {
    const std::uint64_t bits = node.bits();
    if (node.op == Op::argument)
      return formatted("{}{}", style_.arguments, style_.block.member(node.scalar, node.number));
    if (is_short_float(node.scalar)) return formatted("(ushort){}", bits);
    // A literal this small would be an int, and overloads would see that.
    return converted(literal(node.scalar, &bits), 1, width_of(node.scalar) < 32 ? Scalar::i32 : node.scalar,
                     node.scalar);
  }

  [[nodiscard]] std::string joined(NodeId list, bool as_masks = false) const {
    std::string text;
    for (const NodeId item : module_.items_of(list))
      text += formatted("{}{}{}", text.empty() ? "" : ", ", as_masks ? "-(int)" : "", texts_[item]);
    return text;
  }

  /// The leaf that a load, store or atomic touches.
  [[nodiscard]] std::string place(const Node& access) const {
    const Layout* layout = layouts_[access.in[0]];
    return texts_[access.in[0]] + (layout != nullptr ? path_to(*layout, access.number) : "");
  }

  [[nodiscard]] const ArrayType& array_of(const Node& access) const {
    return module_.arrays[module_[module_.whole_of(access.in[0])].number];
  }

  [[nodiscard]] bool spans_elements(const Node& access) const {
    return access.lanes > 1 && module_[access.in[0]].op == Op::element;
  }

  /// The elements that a wide access covers, as one vector.
  [[nodiscard]] std::string as_vector(const Node& access) const {
    const std::string type = formatted("{}{}", opencl_name(in_memory(access.scalar)), +access.lanes);
    const std::string_view space = address_space_of(array_of(access));
    return formatted("LOOM_{}({}, {}, {})", access.detail != 0 ? "PACKED" : "VECTOR_AT", space, type, place(access));
  }

  [[nodiscard]] std::string load(const Node& node) const {
    if (!spans_elements(node)) return place(node);
    const std::string all = as_vector(node);
    return node.scalar == Scalar::boolean ? converted(all, node.lanes, Scalar::u8, node.scalar) : all;
  }

  /// Writes a store of loaded numbers to a ring as copies, and says whether it could.
  bool copy_async(const Node& store) {
    const Node& value = module_[store.in[1]];
    const std::vector<NodeId> parts = value.op == Op::vector ? module_.items_of(value.in[0]) : std::vector{store.in[1]};
    const auto source_of = [&](NodeId part) { return module_[part].op == Op::lane ? module_[part].in[0] : part; };
    const auto lane_of = [&](NodeId part) { return module_[part].op == Op::lane ? module_[part].number : 0; };
    bool is_whole = module_[source_of(parts[0])].lanes == store.lanes;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (module_[source_of(parts[k])].op != Op::load) return false;
      is_whole = is_whole && source_of(parts[k]) == source_of(parts[0]) && lane_of(parts[k]) == k;
    }
    for (std::size_t k = 0; k < (is_whole ? 1 : parts.size()); ++k) {
      line(formatted("loom_copy_async(&{} + {}, &{} + {}, {});", place(store), k, place(module_[source_of(parts[k])]),
                     lane_of(parts[k]), size_of(store.scalar) * (is_whole ? store.lanes : 1)));
    }
    return true;
  }

  void store(const Node& node) {
    if (module_[node.in[0]].op == Op::element && array_of(node).home == Home::ring && copy_async(node)) return;
    const std::string value = broadcast(named(node.in[1]), node.lanes);
    if (!spans_elements(node)) return line(formatted("{} = {};", place(node), value));
    const std::string all =
        node.scalar == Scalar::boolean ? converted(value, node.lanes, node.scalar, Scalar::u8) : value;
    line(formatted("{} = {};", as_vector(node), all));
  }

  void pack(NodeId id) {
    const Layout& layout = *module_.types[module_[id].detail];
    declare(id, stored_type(layout), "");
    std::size_t leaf = 0;
    for (const NodeId item : module_.items_of(module_[id].in[0]))
      line(formatted("{}{}{} = {};", texts_[id], contents_of(layout), path_to(layout, leaf++), texts_[item]));
  }

  void value(NodeId id) {
    const Node& node = module_[id];
    const std::string& first = texts_[node.in[0]];
    switch (node.op) {
      case Op::none:
      case Op::list: break;
      case Op::input: adopt(id, name_of(static_cast<Input>(node.number))); break;
      case Op::pointer: texts_[id] = formatted("({})c->a{}", type_in_call(module_, node), node.number); break;
      case Op::table: {
        const std::string index = formatted("((ulong){0} < {1} ? {0} : 0)", first, node.detail);
        define(id, formatted("{}{}", style_.arguments, style_.block.member(node.scalar, node.number, index)));
        break;
      }
      case Op::field: {
        const Layout& whole = *module_.types[module_[node.in[0]].detail];
        texts_[id] = first + contents_of(whole) + path_to(whole, node.number);
        break;
      }
      case Op::pack: pack(id); break;
      case Op::tap:
        define(id, formatted("loom_tap(window, {}, {}, {})", first, texts_[node.in[1]], texts_[node.in[2]]));
        break;
      case Op::vector:
        define(id,
               formatted("({})({})", type_of_value(module_, node), joined(node.in[0], node.scalar == Scalar::boolean)));
        break;
      case Op::any_lane: {
        const std::string eight = module_[node.in[0]].lanes == 8 ? first : formatted("{0}.lo | {0}.hi", first);
        define(id, formatted("as_ulong(convert_char8({})) != 0", eight));
        break;
      }
      case Op::load: define(id, load(node)); break;
      case Op::element:
        layouts_[id] = &module_.element_type(node.number);
        texts_[id] = formatted("c->a{}[{}]{}", node.number, first, contents_of(*layouts_[id]));
        break;
      case Op::subscript: {
        const Layout* items = module_.types[node.detail];
        layouts_[id] = items->item;
        texts_[id] =
            formatted("{}{}[{}]", first, path_to(*layouts_[node.in[0]], node.number, items), texts_[node.in[1]]);
        break;
      }
      case Op::select:
        if (node.lanes == 1 && node.scalar != Scalar::boolean && width_of(node.scalar) < 32) {
          // `?:` would promote both sides to int, after which a CPU's vectors hold half or a quarter as many.
          define(id, texts_[node.in[2]]);
          line(formatted("if ({}) {} = {};", first, texts_[id], texts_[node.in[1]]));
          break;
        }
        [[fallthrough]];
      default: {
        const std::array operands{named(node.in[0]), named(node.in[1]), named(node.in[2])};
        define(id, expression(node, std::span(operands).first(to_size(operation(node.op).operands))));
      }
    }
  }

  void variable(NodeId id) {
    const Node& node = module_[id];
    const Layout* layout = layouts_[id] = module_.types[node.detail];
    const std::string type =
        node.lanes > 1 || layout != nullptr ? type_of_value(module_, node) : stored_type({.scalar = node.scalar});
    declare(id, type, node.in[0] != 0 ? broadcast(named(node.in[0]), node.lanes) : "");
    if (layout != nullptr) texts_[id] += contents_of(*layout);
  }

  void print(const Node& node) {
    std::string_view rest = module_.patterns[node.detail];
    std::string pattern;
    std::string arguments;
    for (const NodeId item : module_.items_of(node.in[0])) {
      const Scalar scalar = module_[item].scalar;
      const std::size_t gap = rest.find("{}");
      pattern += printf_literal(rest.substr(0, gap), arguments);
      pattern += scalar == Scalar::f32   ? "%.9g"
                 : scalar == Scalar::f64 ? "%.17g"
                 : scalar == Scalar::u64 ? "%lu"
                                         : "%ld";
      arguments += formatted(", {}{}", is_float(scalar) || scalar == Scalar::u64 ? "" : "(long)", texts_[item]);
      rest.remove_prefix(gap + 2);
    }
    pattern += printf_literal(rest, arguments);
    line(formatted(R"(printf("{}\n"{});)", pattern, arguments));
  }

  /// Whether a value is a struct here, and a vector to a user's function.
  [[nodiscard]] bool is_vector_in_call(const Node& node) const {
    return node.op != Op::pointer && type_in_call(module_, node) != type_of_value(module_, node);
  }

  void call(NodeId id) {
    const Node& node = module_[id];
    std::string arguments;
    for (const NodeId item : module_.items_of(node.in[0])) {
      const Node& given = module_[item];
      arguments += arguments.empty() ? "" : ", ";
      if (!is_vector_in_call(given)) {
        arguments += texts_[item];
        continue;
      }
      const Layout& layout = *module_.types[given.detail];
      arguments += formatted("({})(", vector_type(layout));
      for (std::size_t leaf = 0; leaf < layout.leaves; ++leaf)
        arguments += formatted("{}{}{}", texts_[item], path_to(layout, leaf), leaf + 1 < layout.leaves ? ", " : ")");
    }
    const std::string text = formatted("loom_call_{}({})", node.number, arguments);
    if (node.detail == 0) return line(text + ';');
    if (!is_vector_in_call(node)) return define(id, text);
    const Layout& layout = *module_.types[node.detail];
    const std::string lanes = formatted("v{}", names_++);
    line(formatted("{} {} = {};", vector_type(layout), lanes, text));
    define(id, "");
    for (std::size_t leaf = 0; leaf < layout.leaves; ++leaf)
      line(formatted("{}{} = {}.s{:x};", texts_[id], path_to(layout, leaf), lanes, leaf));
  }

  void open(NodeId id, const std::string& head) {
    line(head + " {");
    open_.push_back(id);
  }

  void branch(NodeId id) {
    const Node& node = module_[id];
    const Node& before = module_[last_closed_];
    if (before.op == Op::branch && before.in == node.in && before.number != node.number) {
      code_.resize(code_.size() - 2 * (open_.size() + 2));  // The line that closed it.
      return open(0, "} else");
    }
    open(id, formatted("if ({}{})", node.number != 0 ? "" : "!", texts_[node.in[0]]));
  }

  void counted_loop(NodeId id) {
    const Node& node = module_[id];
    const std::string& begin = texts_[node.in[0]];
    const std::string& end = texts_[node.in[1]];
    if (style_.innermost) {
      for (const std::uint32_t array : arrays_walked_by(module_, id, *style_.innermost))
        line(formatted("LOOM_FETCH_BEYOND(c->a{}, {}, {})", array, begin, end));
    }
    const std::string index = formatted("n{}", names_++);
    if (node.detail != 0) line("#pragma unroll");
    open(id, formatted("for ({0} {1} = {2}; {1} < {3}; ++{1})", opencl_name(node.scalar), index, begin, end));
    adopt(id, index);
  }

  void statement(NodeId id) {
    const Node& node = module_[id];
    const std::string& a = texts_[node.in[0]];
    const std::string& b = texts_[node.in[1]];
    const std::string& c = texts_[node.in[2]];
    switch (node.op) {
      case Op::variable: variable(id); break;
      case Op::store: store(node); break;
      case Op::atomic:
        if (array_of(node).is_tally) {
          const Node& cell = module_[node.in[0]];
          line(formatted("loom_tally_{0}(c->a{1} + {2}, {3}, {4}, LOOM_COPY_OF({1}), {2});", opencl_name(node.scalar),
                         cell.number, texts_[cell.in[0]], b, c));
          break;
        }
        define(id, formatted("loom_{}atomic_{}_{}(&{}, {}{}{})", array_of(node).home == Home::shared ? "local_" : "",
                             name_of(static_cast<AtomicOp>(node.detail)), opencl_name(node.scalar), place(node), b,
                             c.empty() ? "" : ", ", c));
        break;
      case Op::call: call(id); break;
      case Op::print: print(node); break;
      case Op::check:
        line(formatted("if (loom_is_fault({}, {}, {}, {}, c->faults)) {}", a, b, c, node.number, style_.on_fault));
        break;
      case Op::barrier:
        if (node.number != 0) line(formatted("LOOM_AWAIT_SLOT({});", node.number));
        line("loom_barrier();");
        break;
      case Op::exchange: {
        const std::string_view kind = node.scalar == Scalar::f32   ? "FLOAT"
                                      : node.scalar == Scalar::f64 ? "DOUBLE"
                                                                   : "INTEGER";
        define(id, formatted("LOOM_EXCHANGE_{}({}, {}, {})", kind, a, b, node.number));
        break;
      }
      case Op::result:
        line(module_[function_.begin].number > 1 ? formatted("results[{}] = {};", node.number, a)
                                                 : formatted("return {};", a));
        break;
      case Op::break_loop: line("break;"); break;
      case Op::continue_loop: line("continue;"); break;
      case Op::branch: branch(id); break;
      case Op::loop: open(id, "for (;;)"); break;
      case Op::counted_loop: counted_loop(id); break;
      default: {
        const NodeId closed = open_.back();
        open_.pop_back();
        line("}");
        last_closed_ = closed;
      }
    }
  }

  const Module& module_;
  Function function_;
  const FunctionStyle& style_;
  Pieces pieces_;
  std::vector<std::string> texts_;
  std::vector<const Layout*> layouts_;  ///< For an address: of what lies there. Null for a number's variable.
  std::vector<NodeId> open_;            ///< The nodes that opened the current scopes, with 0 for an else.
  NodeId last_closed_ = 0;              ///< The scope that the last line closed, if it closed one.
  int names_ = 0;
  std::string code_;
  std::string outside_piece_;  ///< The function's own code, while `code_` holds a piece's.
  std::string piece_functions_;
  std::string frame_;
};

}  // namespace

std::string write_function(const Module& module, Function function, const FunctionStyle& style) {
  return BodyWriter(module, function, style).run();
}

}  // namespace gridloom::detail::ir
