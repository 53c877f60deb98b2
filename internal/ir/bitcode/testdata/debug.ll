; Every debug record, and a call that was inlined.
@counter = global i32 0, !dbg !10

define i32 @outer(i32 %x) !dbg !20 {
  %slot = alloca i32, align 4, !DIAssignID !30
    #dbg_assign(i1 poison, !21, !DIExpression(), !30, ptr %slot, !DIExpression(), !22)
    #dbg_declare(ptr %slot, !23, !DIExpression(), !22)
    #dbg_value(i32 %x, !23, !DIExpression(), !22)
    #dbg_value(i32 5, !23, !DIExpression(), !22)
    #dbg_value(ptr getelementptr (i8, ptr @counter, i32 1), !23, !DIExpression(), !22)
    #dbg_value(i32 %sum, !23, !DIExpression(), !22)
    #dbg_value(i32 %product, !23, !DIExpression(), !22)
  %sum = add i32 %x, 1, !dbg !DILocation(line: 3, column: 12, scope: !41, inlinedAt: !24, atomGroup: 2, atomRank: 1)
    #dbg_value(!DIArgList(i32 %x, i32 %sum, i32 9), !23, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_LLVM_arg, 2, DW_OP_mul, DW_OP_stack_value), !22)
    #dbg_value(!DIArgList(), !23, !DIExpression(DW_OP_constu, 1, DW_OP_stack_value), !22)
  %product = mul i32 %sum, 2, !dbg !DILocation(line: 0, scope: !41, inlinedAt: !24, isImplicitCode: true)
  %plain = xor i32 %product, 1
  br label %loop, !dbg !22
loop:
    #dbg_label(!25, !22)
  br label %loop, !dbg !22, !llvm.loop !31
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, producer: "test", emissionKind: FullDebug, globals: !{!10}, macros: !{!6}, imports: !{!7})
!1 = !DIFile(filename: "main.c", directory: "/src", checksumkind: CSK_MD5, checksum: "00112233445566778899aabbccddeeff", source: "int x;")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 1, !"wchar_size", i32 4}
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DISubroutineType(types: !{!4, !4})
!6 = !DIMacroFile(line: 1, file: !1, nodes: !{!DIMacro(type: DW_MACINFO_define, line: 2, name: "N", value: "1")})
!7 = !DIImportedEntity(tag: DW_TAG_imported_declaration, scope: !0, entity: !DIModule(scope: null, name: "M", configMacros: "-DM", includePath: "/m", file: !1, line: 4), file: !1, line: 1)
!10 = !DIGlobalVariableExpression(var: !11, expr: !DIExpression())
!11 = distinct !DIGlobalVariable(name: "counter", scope: !0, file: !1, line: 5, type: !4, isDefinition: true)
!20 = distinct !DISubprogram(name: "outer", scope: !1, file: !1, line: 7, type: !5, spFlags: DISPFlagDefinition, unit: !0, keyInstructions: true)
!21 = !DILocalVariable(name: "slot", scope: !20, file: !1, line: 8, type: !4)
!22 = !DILocation(line: 8, column: 3, scope: !20)
!23 = !DILocalVariable(name: "x", arg: 1, scope: !20, file: !1, line: 7, type: !4)
!24 = distinct !DILocation(line: 9, column: 10, scope: !20)
!25 = !DILabel(scope: !20, name: "again", file: !1, line: 10)
!30 = distinct !DIAssignID()
!31 = distinct !{!31, !22, !{!"llvm.loop.mustprogress"}}
!40 = distinct !DISubprogram(name: "inner", file: !1, line: 2, type: !5, spFlags: DISPFlagDefinition, unit: !0, keyInstructions: true)
!41 = !DILexicalBlockFile(scope: !40, file: !DIFile(filename: "inner.h", directory: "/src"), discriminator: 2)
