package nexe

// Section holds all of the program's code, and none of the runtime's.
const Section = "pnacl_text"

// DataSection starts the image, and Section ends it.
const DataSection = "pnacl_data"

// InterfaceSection holds a module's interface, as the JSON of package cdecl.
const InterfaceSection = ".pnacl.interface"

// LinesSection holds the table of package lines. By its name it is debug information, which any tool can strip or split off.
const LinesSection = ".debug_pnacl_lines"

// FrameIndexSymbol names the .eh_frame_hdr that covers the runtime.
const FrameIndexSymbol = "pnacl_frame_index"

// Suffix ends the symbol of each of the program's functions. No C name, and so no name of the runtime, can have it.
const Suffix = ".pnacl"

// SitePrefix starts the name of a label that each copy of a capture or a point leaves. The name goes on with
//
//	COPY v|m ANNOTATION VARIABLE OPERAND...   a variable's value, or its address in memory
//	COPY p ANNOTATION POINT OPERAND           a point, and whether it counts
//
// An operand is =NUMBER, or a register's name, which only the assembler knows. Data in another section would not do:
// it takes the next row of the line table away from the code.
const SitePrefix = "pnacl.site "

// AddressPrefix starts a symbol whose value is the address of a string in the sandbox. A finished file has none.
const AddressPrefix = "pnacl.address."
