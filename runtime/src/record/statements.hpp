/// \file
/// A recorded function's body as OpenCL C.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/function_ref.hpp"
#include "record/analysis.hpp"

namespace gridloom::detail {

struct BodyStyle {
  int indent = 1;
  std::string_view context{};   ///< What comes before the names of arrays and arguments, such as "c->".
  std::string_view result{};    ///< What comes before the result, such as "return ".
  std::string_view on_fault{};  ///< The statement that gives a point up after a bad index. Empty for no checks.
  std::span<const PackedArray> packed{};  ///< Element `lane` of aN_four stands for the element of each of these.
  bool inlines = true;                    ///< Without this every value gets a name, so that its text can be repeated.
};

class StatementWriter {
 public:
  StatementWriter(const Recording& recording, const Analysis& analysis, const BodyStyle& style)
      : recording_(recording),
        nodes_(recording.nodes),
        analysis_(analysis),
        style_(style),
        indent_(style.indent),
        values_(nodes_.size()) {}
  virtual ~StatementWriter() = default;

  std::string run(Function function);

 protected:
  struct Expression {
    std::string text;
    bool compound = false;           ///< It needs parentheses beside an operator.
    const Layout* layout = nullptr;  ///< For an address: of what lies there.
  };

  virtual void value(NodeId id);
  virtual void statement(NodeId id);

  void line(std::string_view text);
  /// Gives the node a new name.
  std::string name(NodeId id, char prefix = 'v');
  [[nodiscard]] const std::string& text(NodeId id) const;
  /// The same, fit to stand beside an operator.
  [[nodiscard]] std::string operand(NodeId id) const;
  /// An element's place in its array, from the text of each index.
  [[nodiscard]] std::string flat_index(const Node& element, FunctionRef<std::string(NodeId)> index) const;

  const Recording& recording_;
  const std::vector<Node>& nodes_;
  const Analysis& analysis_;

 private:
  [[nodiscard]] bool is_inline(NodeId id) const { return style_.inlines && analysis_.is_inline(id); }
  [[nodiscard]] std::string leaf(const Node& access) const;
  [[nodiscard]] std::string joined(NodeId list) const;
  void define(NodeId id, const std::string& text, bool compound);
  void check(NodeId index, const std::string& extent);
  void operation(NodeId id);
  void element(NodeId id);
  void pack(NodeId id);
  void print(const Node& node);
  void open(NodeId id, const std::string& head);
  void branch(NodeId id);
  void counted_loop(NodeId id);

  const BodyStyle& style_;
  int indent_;
  int names_ = 0;
  std::vector<Expression> values_;
  std::vector<NodeId> scopes_;
  NodeId last_closed_ = 0;  ///< The scope that the last line closed, if it closed one.
  std::string code_;
};

/// A `pure` node's pattern with its operands in place.
std::string fill_pattern(const Node& node, FunctionRef<std::string(NodeId)> operand);

std::string write_statements(const Recording& recording, const Analysis& analysis, Function function,
                             const BodyStyle& style);

/// The type of a value or pointer as a function's parameter or result.
std::string value_type(const Recording& recording, const Node& node);

}  // namespace gridloom::detail
