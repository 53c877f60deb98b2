package validate

var x86_32 = &ISA{}

var x86_64 = &ISA{}
