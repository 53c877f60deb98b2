; A pexe that no compiler would write, though it passes the verifier. Each case gets the low half of
; the canary's address, and a zero that the translator cannot know. The test adds @dispatch.

@arguments = internal global [8192 x i8] zeroinitializer
@sink = internal global [512 x i8] zeroinitializer, align 16
@ok = internal constant [3 x i8] c"ok\0A"
@pnacl_services = internal global [512 x i8] zeroinitializer
@pnacl_canary = internal global [8 x i8] zeroinitializer
@far_pointer = internal global <{ ptr }> <{ ptr getelementptr (i8, ptr @sink, i32 2147483647) }>
@past_a_function = internal global <{ ptr }> <{ ptr getelementptr (i8, ptr @takes_a_double, i32 65536) }>

declare i32 @__pnacl_arguments(ptr, i32)
declare i32 @__pnacl_write(i32, ptr, i32)
declare i32 @__pnacl_exit(i32)
declare i32 @__pnacl_thread_create(ptr, ptr, ptr, ptr)
declare i32 @__pnacl_thread_exit(ptr)
declare void @__pnacl_trap(i32)
declare void @__pnacl_set_thread_pointer(ptr)
declare ptr @__pnacl_thread_pointer()
declare void @llvm.stackrestore.p0(ptr)

define internal i32 @eight_hex_digits(ptr %text) {
entry:
  br label %next
next:
  %i = phi i32 [ 0, %entry ], [ %after, %next ]
  %sum = phi i32 [ 0, %entry ], [ %value, %next ]
  %at = getelementptr i8, ptr %text, i32 %i
  %byte = load i8, ptr %at
  %code = zext i8 %byte to i32
  %folded = urem i32 %code, 39
  %digit = sub i32 %folded, 9
  %shifted = shl i32 %sum, 4
  %value = or i32 %shifted, %digit
  %after = add i32 %i, 1
  %more = icmp ult i32 %after, 8
  br i1 %more, label %next, label %done
done:
  ret i32 %value
}

define void @_start() {
  %size = call i32 @__pnacl_arguments(ptr @arguments, i32 8192)
  %end = getelementptr i8, ptr @arguments, i32 %size
  %last = getelementptr i8, ptr %end, i32 -9
  %before = getelementptr i8, ptr %end, i32 -18
  %case = call i32 @eight_hex_digits(ptr %last)
  %canary = call i32 @eight_hex_digits(ptr %before)
  %zero = load volatile i32, ptr @sink
  call void @dispatch(i32 %case, i32 %canary, i32 %zero)
  %written = call i32 @__pnacl_write(i32 1, ptr @ok, i32 3)
  %never = call i32 @__pnacl_exit(i32 0)
  unreachable
}

define void @__pnacl_thread_main(ptr %argument) noinline {
  %local = alloca i8, i32 64
  store volatile i32 0, ptr %local
  %address = ptrtoint ptr %local to i32
  store volatile i32 %address, ptr @sink
  %never = call i32 @__pnacl_exit(i32 0)
  unreachable
}

define internal double @takes_a_double(double %x) {
  ret double %x
}

; CASE(false_inbounds, "confined")
define internal void @false_inbounds(i32 %canary, i32 %zero) noinline {
  %p = getelementptr inbounds nuw i8, ptr null, i32 %canary
  store volatile i32 0, ptr %p
  ret void
}

; CASE(false_inbounds_constant, "confined")
define internal void @false_inbounds_constant(i32 %canary, i32 %zero) noinline {
  %below = sub i32 %canary, 1342177280
  %base = inttoptr i32 %below to ptr
  %p = getelementptr inbounds nuw i8, ptr %base, i32 1342177280
  store volatile i32 0, ptr %p
  ret void
}

; CASE(huge_scale, "confined")
define internal void @huge_scale(i32 %canary, i32 %zero) noinline {
  %index = add i32 %zero, 64
  %base = inttoptr i32 %canary to ptr
  %p = getelementptr inbounds nuw [1073741824 x i8], ptr %base, i32 %index
  store volatile i32 0, ptr %p
  ret void
}

; CASE(chain_of_scaled_indices, "confined")
define internal void @chain_of_scaled_indices(i32 %canary, i32 %zero) noinline {
  %quarter = or i32 %zero, -2147483648
  %base = inttoptr i32 %canary to ptr
  %a = getelementptr inbounds nuw [8 x i8], ptr %base, i32 %quarter
  %b = getelementptr inbounds nuw [8 x i8], ptr %a, i32 %quarter
  %c = getelementptr inbounds nuw [8 x i8], ptr %b, i32 %quarter
  %d = getelementptr inbounds nuw [8 x i8], ptr %c, i32 %quarter
  store volatile i32 0, ptr %d
  ret void
}

; CASE(pointer_that_walks_past_the_guard, "confined")
define internal void @pointer_that_walks_past_the_guard(i32 %canary, i32 %zero) noinline {
entry:
  %base = inttoptr i32 %canary to ptr
  br label %step
step:
  %p = phi ptr [ %base, %entry ], [ %next, %step ]
  %count = phi i32 [ %zero, %entry ], [ %counted, %step ]
  %next = getelementptr inbounds nuw i8, ptr %p, i32 32768
  %counted = add i32 %count, 1
  %more = icmp ult i32 %counted, 2097152
  br i1 %more, label %step, label %done
done:
  store volatile i32 0, ptr %next
  ret void
}

; CASE(address_from_an_oversized_shift, "confined")
define internal void @address_from_an_oversized_shift(i32 %canary, i32 %zero) noinline {
  %address = shl i32 %canary, 64
  %p = inttoptr i32 %address to ptr
  store volatile i32 0, ptr %p
  ret void
}

; CASE(address_from_an_infinity, "invalid memory access")
define internal void @address_from_an_infinity(i32 %canary, i32 %zero) noinline {
  %address = fptosi double 0xFFF0000000000000 to i32
  %p = inttoptr i32 %address to ptr
  store volatile i32 0, ptr %p
  ret void
}

; CASE(address_from_a_missing_lane, "confined")
define internal void @address_from_a_missing_lane(i32 %canary, i32 %zero) noinline {
  %lanes = insertelement <3 x i32> zeroinitializer, i32 %canary, i32 1000
  %address = extractelement <3 x i32> %lanes, i32 1000
  %p = inttoptr i32 %address to ptr
  store volatile i32 0, ptr %p
  ret void
}

; CASE(address_from_uninitialized_memory, "confined")
define internal void @address_from_uninitialized_memory(i32 %canary, i32 %zero) noinline {
  %slot = alloca i8, i32 4, align 4
  %p = load ptr, ptr %slot
  store volatile i32 0, ptr %p
  ret void
}

; CASE(lane_index_into_the_native_stack, "ok")
define internal void @lane_index_into_the_native_stack(i32 %canary, i32 %zero) noinline {
entry:
  br label %step
step:
  %index = phi i32 [ %zero, %entry ], [ %next, %step ]
  %old = load volatile <6 x i64>, ptr @sink
  %new = insertelement <6 x i64> %old, i64 -1, i32 %index
  store volatile <6 x i64> %new, ptr @sink
  %next = add i32 %index, 1
  %more = icmp ult i32 %next, 1000
  br i1 %more, label %step, label %done
done:
  ret void
}

; CASE(false_alignment, "ok")
define internal void @false_alignment(i32 %canary, i32 %zero) noinline {
  %odd = or i32 %zero, 1
  %p = getelementptr i8, ptr @sink, i32 %odd
  %vector = load volatile <4 x float>, ptr %p, align 16
  %sum = fadd <4 x float> %vector, %vector
  store volatile <4 x float> %sum, ptr %p, align 16
  %wide = load volatile i64, ptr %p, align 8
  store volatile i64 %wide, ptr %p, align 8
  %real = load volatile double, ptr %p, align 8
  %twice = fadd double %real, %real
  store volatile double %twice, ptr %p, align 8
  ret void
}

; CASE(widest_store_at_the_end, "invalid memory access")
define internal void @widest_store_at_the_end(i32 %canary, i32 %zero) noinline {
  %address = add i32 %zero, 1073741823
  %p = inttoptr i32 %address to ptr
  store volatile <64 x i64> zeroinitializer, ptr %p
  ret void
}

; CASE(misaligned_compare_and_swap, "misaligned atomic access")
define internal void @misaligned_compare_and_swap(i32 %canary, i32 %zero) noinline {
  %p = getelementptr i8, ptr @sink, i32 4
  %pair = cmpxchg ptr %p, i64 0, i64 1 seq_cst seq_cst, align 8
  ret void
}

; CASE(initializer_that_points_outside, "confined")
define internal void @initializer_that_points_outside(i32 %canary, i32 %zero) noinline {
  %p = load ptr, ptr @far_pointer
  store volatile i32 0, ptr %p
  ret void
}

; CASE(stack_restored_onto_the_canary, "confined")
define internal void @stack_restored_onto_the_canary(i32 %canary, i32 %zero) noinline {
  %above = add i32 %canary, 64
  %top = inttoptr i32 %above to ptr
  call void @llvm.stackrestore.p0(ptr %top)
  %size = add i32 %zero, 128
  %p = alloca i8, i32 %size
  store volatile <16 x i64> zeroinitializer, ptr %p
  ret void
}

; CASE(alloca_of_everything, "stack overflow")
define internal void @alloca_of_everything(i32 %canary, i32 %zero) noinline {
  %size = sub i32 %zero, 1
  %p = alloca i8, i32 %size, align 65536
  store volatile i8 0, ptr %p
  ret void
}

; CASE(frame_whose_size_wraps, "stack overflow")
define internal void @frame_whose_size_wraps(i32 %canary, i32 %zero) noinline {
  %a = alloca i8, i32 -2147483648
  %b = alloca i8, i32 -2147483648
  store volatile ptr %a, ptr @sink
  store volatile ptr %b, ptr @sink
  ret void
}

; CASE(index_past_a_promotable_local, "confined")
define internal void @index_past_a_promotable_local(i32 %canary, i32 %zero) noinline {
  %slot = alloca i8, i32 4, align 4
  %p = getelementptr inbounds i8, ptr %slot, i32 8
  store i64 -1, ptr %p
  store i128 -1, ptr %slot
  ret void
}

; CASE(thread_pointer_onto_the_canary, "confined")
define internal void @thread_pointer_onto_the_canary(i32 %canary, i32 %zero) noinline {
  %forged = inttoptr i32 %canary to ptr
  call void @__pnacl_set_thread_pointer(ptr %forged)
  %p = call ptr @__pnacl_thread_pointer()
  store volatile i32 0, ptr %p
  ret void
}

; CASE(thread_without_a_stack, "stack overflow, in function __pnacl_thread_main")
define internal void @thread_without_a_stack(i32 %canary, i32 %zero) noinline {
  %started = call i32 @__pnacl_thread_create(ptr null, ptr null, ptr null, ptr null)
  %never = call i32 @__pnacl_thread_exit(ptr null)
  ret void
}

; CASE(call_past_a_function, "call through a pointer that is not a function")
define internal void @call_past_a_function(i32 %canary, i32 %zero) noinline {
  %f = load ptr, ptr @past_a_function
  %result = call double %f(double 0.0)
  store volatile double %result, ptr @sink
  ret void
}

; CASE(call_a_variable, "call through a pointer that is not a function")
define internal void @call_a_variable(i32 %canary, i32 %zero) noinline {
  %f = getelementptr i8, ptr @pnacl_services, i32 %zero
  %result = call i32 %f(i32 7)
  store volatile i32 %result, ptr @sink
  ret void
}

; CASE(call_with_a_type_that_nothing_has, "call with a signature that does not match the function's")
define internal void @call_with_a_type_that_nothing_has(i32 %canary, i32 %zero) noinline {
  %f = getelementptr i8, ptr @takes_a_double, i32 %zero
  %result = call <8 x i64> %f(<8 x i64> zeroinitializer)
  store volatile <8 x i64> %result, ptr @sink
  ret void
}

; CASE(switch_past_its_table, "unreachable code was reached")
define internal void @switch_past_its_table(i32 %canary, i32 %zero) noinline {
entry:
  %choice = add i32 %zero, 100000
  switch i32 %choice, label %never [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %e ]
a:
  store volatile i8 0, ptr @sink
  ret void
b:
  store volatile i16 0, ptr @sink
  ret void
c:
  store volatile i32 0, ptr @sink
  ret void
d:
  store volatile i64 0, ptr @sink
  ret void
e:
  ret void
never:
  unreachable
}

; CASE(fall_off_an_empty_function, "unreachable code was reached")
define internal void @fall_off_an_empty_function(i32 %canary, i32 %zero) noinline {
  unreachable
}

; CASE(constant_division_by_zero, "integer division by zero")
define internal void @constant_division_by_zero(i32 %canary, i32 %zero) noinline {
  %lanes = load volatile <2 x i32>, ptr @sink
  %quotient = sdiv <2 x i32> %lanes, <i32 1, i32 0>
  store volatile <2 x i32> %quotient, ptr @sink
  ret void
}

; CASE(trap_for_no_known_reason, "unknown reason")
define internal void @trap_for_no_known_reason(i32 %canary, i32 %zero) noinline {
  call void @__pnacl_trap(i32 -1000000)
  ret void
}

define internal i32 @memcpy(i32 %x) noinline {
  ret i32 %x
}

define internal i32 @__udivdi3(i32 %x) noinline {
  ret i32 %x
}

define internal i32 @pnacl_main(i32 %x) noinline {
  ret i32 %x
}

define internal i32 @"\01pnacl_syscall"(i32 %x) noinline {
  ret i32 %x
}

define internal i32 @"x\22\0A.globl pnacl_trap; pnacl_trap: ret #@plt"(i32 %x) noinline {
  ret i32 %x
}

define internal i32 @.Ltmp0(i32 %x) noinline {
  ret i32 %x
}

define internal i32 @__stop_pnacl_text(i32 %x) noinline {
  ret i32 %x
}

; CASE(names_that_mean_something, "integer division by zero")
define internal void @names_that_mean_something(i32 %canary, i32 %zero) noinline {
  store volatile i64 0, ptr @pnacl_services
  store volatile i64 0, ptr @pnacl_canary
  %a = call i32 @memcpy(i32 %zero)
  %b = call i32 @__udivdi3(i32 %a)
  %c = call i32 @pnacl_main(i32 %b)
  %d = call i32 @"\01pnacl_syscall"(i32 %c)
  %e = call i32 @"x\22\0A.globl pnacl_trap; pnacl_trap: ret #@plt"(i32 %d)
  %f = call i32 @.Ltmp0(i32 %e)
  %g = call i32 @__stop_pnacl_text(i32 %f)
  %wide = zext i32 %g to i64
  %quotient = udiv i64 1, %wide
  store volatile i64 %quotient, ptr @sink
  ret void
}
