# Writes OUTPUT, a C file that defines the string NAME as the contents of the files in INPUTS.
set(bytes "")
foreach(input IN LISTS INPUTS)
    file(READ "${input}" hex HEX)
    string(APPEND bytes "${hex}")
endforeach()
string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
file(WRITE "${OUTPUT}" "const char ${NAME}[] = {${bytes}0};\n")
