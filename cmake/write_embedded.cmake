# The build step of gridloom_embed_kernels(). Bytes go in as numbers, so that no character or length can break them.
function(as_array name hex result)
  string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}00")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," hex "${hex}")
  set(${result} "constexpr char ${name}[] = {\n${hex}};\n" PARENT_SCOPE)
endfunction()

set(arrays "")
set(table "")
set(index 0)
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name "${BASE}" "${path}")
  string(HEX "${name}" name_hex)
  file(READ "${path}" text_hex HEX)
  as_array(name_${index} "${name_hex}" name_array)
  as_array(text_${index} "${text_hex}" text_array)
  string(APPEND arrays "${name_array}${text_array}")
  string(APPEND table "  {name_${index}, {text_${index}, sizeof(text_${index}) - 1}},\n")
  math(EXPR index "${index} + 1")
endforeach()

file(WRITE "${OUTPUT}" "// Made by gridloom_embed_kernels().
#include \"${NAME}.hpp\"
namespace {
${arrays}constexpr gridloom::EmbeddedFile files[] = {
${table}};
}
gridloom::EmbeddedFiles ${FUNCTION}() { return files; }
")
