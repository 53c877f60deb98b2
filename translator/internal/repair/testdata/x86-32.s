# _start calls each function below with a wild pointer to the cells, which works only once it is masked. A function returns 7
# if it got the right values, and if its flags and registers have survived. The exit status counts those that did.

.macro case name
	leal	cells+0xc0000000, %ecx
	movl	$1, %edx
	movl	$7, %ebp
	movl	$7, %esi
	movl	$7, %edi
	calll	\name
	xorl	$7, %eax
	xorl	$7, %ebp
	xorl	$7, %esi
	xorl	$7, %edi
	orl	%ebp, %eax
	orl	%esi, %eax
	orl	%edi, %eax
	jne	exit
	incl	%ebx
.endm

.macro function name
.section .text.cases,"ax"
.type \name,@function
\name:
.endm

.macro end_of name
	retl
.size \name, .-\name
.text
	case	\name
.endm

.data
cells:	.long 7, 7, 0, 0

.text
.globl _start
_start:	xorl	%ebx, %ebx

function before_the_comparison
	cmpl	$2, %edx
	movl	$6, %eax
	movl	(%ecx), %edx
	adcl	$-7, %eax
	addl	%edx, %eax
end_of before_the_comparison

function carry_kept
	cmpl	$2, %edx
	movl	$-1, %eax
	movl	%ecx, %edx
	adcl	(%edx), %eax
end_of carry_kept

function overflow_kept_around_eax
	addl	$0x7fffffff, %edx
	movl	%ecx, %eax
	movl	(%eax), %eax
	cmovnol	%edx, %eax
	cmovnsl	%edx, %eax
	andl	(%ecx), %eax
end_of overflow_kept_around_eax

function no_overflow_kept
	cmpl	$1, %edx
	movl	%ecx, %eax
	movl	(%eax), %eax
	cmovol	%edx, %eax
	cmovnel	%edx, %eax
end_of no_overflow_kept

function indexed_load
	movl	(%ecx,%edx,4), %eax
end_of indexed_load

function indexed_store
	addl	%esi, 4(%ecx,%edx,4)
	movl	8(%ecx), %eax
end_of indexed_store

function indexed_push
	pushl	(%ecx,%edx,4)
	popl	%eax
end_of indexed_push

function indexed_choice
	cmpl	$1, %edx
	cmovel	-4(%ecx,%edx,4), %eax
end_of indexed_choice

function small_index
	andl	$1, %edx
	xorl	%eax, %eax
	addl	(%ecx,%edx,4), %eax
end_of small_index

exit:	movl	$1, %eax
	int	$0x80
