// SPDX-License-Identifier: GPL-2.0
/* What is required of a packet, in Z3's terms: bit vectors, and a function for each run of bytes. */
#include <lbm/abi.h>

#include "check.h"

/* Z3 frees terms only with their context. */
#define FORMULAS_PER_CONTEXT 256

/* A byte, or a list's value, that the formula looks at. */
struct reading {
	const struct field *field;
	Z3_ast offset, byte;
};

/* A `contains` or an `any`. That it is false says something of every offset, so Z3 learns that by need. */
struct containment {
	const struct node *node;
	const struct field *field;
	Z3_ast holds, from, to;
};

static Z3_context z3;
static Z3_solver solver;

static struct {
	const struct subsystem *subsystem;
	int64_t deadline;
	GHashTable *terms; /* by node */
	GHashTable *bytes; /* of the readings */
	GPtrArray *fields; /* numbers, and texts for their lengths */
	GArray *readings, *containments;
} formula;

static Z3_ast number_term(const struct node *node);
static Z3_ast condition_term(const struct node *node);

static Z3_sort bits(unsigned int count)
{
	return Z3_mk_bv_sort(z3, count);
}

static Z3_ast constant(int64_t number)
{
	return Z3_mk_unsigned_int64(z3, (uint64_t)number, bits(64));
}

static Z3_ast byte_constant(uint8_t byte)
{
	return Z3_mk_unsigned_int(z3, byte, bits(8));
}

static Z3_ast both(Z3_ast a, Z3_ast b)
{
	return Z3_mk_and(z3, 2, (Z3_ast[]){ a, b });
}

static Z3_ast either(Z3_ast a, Z3_ast b)
{
	return Z3_mk_or(z3, 2, (Z3_ast[]){ a, b });
}

static Z3_ast plus(Z3_ast term, int64_t number)
{
	return Z3_simplify(z3, Z3_mk_bvadd(z3, term, constant(number)));
}

static Z3_ast between(Z3_ast low, Z3_ast term, Z3_ast high)
{
	return both(Z3_mk_bvsle(z3, low, term), Z3_mk_bvsle(z3, term, high));
}

static void require(Z3_ast condition)
{
	Z3_solver_assert(z3, solver, condition);
}

/* The value of a number, or the length of a text. */
static Z3_ast field_term(const struct field *field)
{
	bool is_text = field->type == FIELD_TEXT;
	unsigned int width = is_text ? 16 : 8 * field->size;
	Z3_ast term = Z3_mk_const(z3, Z3_mk_string_symbol(z3, field->member), bits(width));

	term = (!is_text && field->min < 0 ? Z3_mk_sign_ext : Z3_mk_zero_ext)(z3, 64 - width, term);
	if (!g_ptr_array_find(formula.fields, field, NULL)) {
		g_ptr_array_add(formula.fields, (void *)field);
		require(is_text ? between(constant(0), term, constant(field->size - 1)) :
				  between(constant(field->min), term, constant(field->max)));
	}
	return term;
}

static Z3_ast length_term(const struct field *field)
{
	if (field->type == FIELD_BYTES)
		return constant(field->size);
	if (field->type == FIELD_LIST) {
		require(Z3_mk_bvule(z3, field_term(field->count), constant(field->size / 4)));
		return field_term(field->count);
	}
	return field_term(field->type == FIELD_PAYLOAD ? field->subsystem->data_length : field);
}

/* Any value, if @offset is outside the field. */
static Z3_ast stored_byte(const struct field *field, Z3_ast offset)
{
	Z3_func_decl bytes = Z3_mk_func_decl(z3, Z3_mk_string_symbol(z3, field->member), 1,
					     (Z3_sort[]){ bits(64) },
					     bits(field->type == FIELD_LIST ? 32 : 8));
	struct reading reading = { field, offset, Z3_mk_app(z3, bytes, 1, &offset) };

	if (g_hash_table_add(formula.bytes, reading.byte)) {
		g_array_append_val(formula.readings, reading);
		if (field->type == FIELD_TEXT)
			require(Z3_mk_not(z3, Z3_mk_eq(z3, reading.byte, byte_constant(0))));
	}
	return reading.byte;
}

static Z3_ast byte_term(const struct field *field, Z3_ast offset)
{
	return Z3_mk_ite(z3, Z3_mk_bvult(z3, offset, length_term(field)),
			 stored_byte(field, offset), byte_constant(0));
}

static Z3_ast lies_at(const struct field *field, struct bytes bytes, Z3_ast offset)
{
	Z3_ast all = Z3_mk_true(z3);

	for (size_t i = 0; i < bytes.size; i++)
		all = both(all, Z3_mk_eq(z3, stored_byte(field, plus(offset, (int64_t)i)),
					 byte_constant(bytes.data[i])));
	return all;
}

static Z3_ast list_value(const struct field *field, Z3_ast index)
{
	return Z3_mk_zero_ext(z3, 32, stored_byte(field, index));
}

static Z3_ast bytes_found_at(const struct containment *search, Z3_ast offset)
{
	Z3_ast end = plus(offset, (int64_t)search->node->bytes.size);
	Z3_ast length = length_term(search->field);
	Z3_ast tests[] = {
		Z3_mk_bvult(z3, offset, length),
		Z3_mk_bvule(z3, end, length),
		Z3_mk_bvsle(z3, search->from, offset),
		Z3_mk_bvsle(z3, end, search->to),
		lies_at(search->field, search->node->bytes, offset),
	};

	return Z3_mk_and(z3, ARRAY_SIZE(tests), tests);
}

static Z3_ast found_at(const struct containment *search, Z3_ast offset)
{
	if (search->node->op != OP_ANY)
		return bytes_found_at(search, offset);
	return both(Z3_mk_bvult(z3, offset, length_term(search->field)),
		    between(search->from, list_value(search->field, offset), search->to));
}

static Z3_ast contains_term(const struct node *node, const struct field *field, Z3_ast from,
			    Z3_ast to)
{
	struct containment search = { node, field,
				      Z3_mk_fresh_const(z3, "has", Z3_mk_bool_sort(z3)), from, to };

	require(Z3_mk_implies(z3, search.holds,
			      found_at(&search, Z3_mk_fresh_const(z3, "at", bits(64)))));
	g_array_append_val(formula.containments, search);
	return search.holds;
}

static Z3_ast same_text_term(const struct field *a, const struct field *b)
{
	Z3_ast all = Z3_mk_eq(z3, length_term(a), length_term(b));

	for (uint32_t i = 0; i < MIN(a->size, b->size); i++)
		all = both(all, Z3_mk_eq(z3, byte_term(a, constant(i)), byte_term(b, constant(i))));
	return all;
}

static Z3_ast in_term(const struct node *node)
{
	Z3_ast *tests = g_new(Z3_ast, node->range_count + 1);
	Z3_ast term = number_term(node->left);

	for (size_t i = 0; i < node->range_count; i++) {
		struct range range = node->ranges[i];

		tests[i] = range.low == range.high ?
				   Z3_mk_eq(z3, term, constant(range.low)) :
				   between(constant(range.low), term, constant(range.high));
	}
	tests[node->range_count] = Z3_mk_false(z3);
	term = Z3_mk_or(z3, node->range_count + 1, tests);
	g_free(tests);
	return term;
}

static Z3_ast operator_term(enum op op, Z3_ast left, Z3_ast right)
{
	static Z3_ast (*const makers[])(Z3_context, Z3_ast, Z3_ast) = {
		[OP_EQ] = Z3_mk_eq,
		[OP_LT] = Z3_mk_bvslt,
		[OP_LE] = Z3_mk_bvsle,
		[OP_GT] = Z3_mk_bvsgt,
		[OP_GE] = Z3_mk_bvsge,
		[OP_BIT_OR] = Z3_mk_bvor,
		[OP_BIT_XOR] = Z3_mk_bvxor,
		[OP_BIT_AND] = Z3_mk_bvand,
		[OP_SHIFT_LEFT] = Z3_mk_bvshl,
		[OP_SHIFT_RIGHT] = Z3_mk_bvashr,
		[OP_ADD] = Z3_mk_bvadd,
		[OP_SUBTRACT] = Z3_mk_bvsub,
		[OP_MULTIPLY] = Z3_mk_bvmul,
		[OP_DIVIDE] = Z3_mk_bvsdiv,
		[OP_REMAINDER] = Z3_mk_bvsrem,
	};

	switch (op) {
	case OP_NE:
		return Z3_mk_not(z3, Z3_mk_eq(z3, left, right));
	case OP_SHIFT_LEFT:
	case OP_SHIFT_RIGHT:
		return makers[op](z3, left, Z3_mk_bvand(z3, right, constant(63)));
	case OP_DIVIDE:
	case OP_REMAINDER:
		return Z3_mk_ite(z3, Z3_mk_eq(z3, right, constant(0)),
				 op == OP_DIVIDE ? constant(0) : left, makers[op](z3, left, right));
	default:
		return makers[op](z3, left, right);
	}
}

/* A Boolean or a number, whichever is natural. */
static Z3_ast translate(const struct node *node)
{
	const struct field *field = node->field;

	switch (node->op) {
	case OP_NUMBER:
		return constant(node->number);
	case OP_FIELD:
		return field_term(field);
	case OP_ANY:
		return contains_term(node, field, number_term(node->left),
				     number_term(node->right));
	case OP_ELEMENT:
		if (field->type == FIELD_LIST)
			return list_value(field, constant(node->number));
		return Z3_mk_zero_ext(z3, 56, byte_term(field, constant(node->number)));
	case OP_PAYLOAD:
		return Z3_mk_zero_ext(z3, 56, byte_term(field, number_term(node->left)));
	case OP_TEXT_IS:
		return both(Z3_mk_eq(z3, length_term(field), constant((int64_t)node->bytes.size)),
			    lies_at(field, node->bytes, constant(0)));
	case OP_TEXT_SAME:
		return same_text_term(node->left->field, node->right->field);
	case OP_TEXT_HAS:
		return contains_term(node, field, constant(0), length_term(field));
	case OP_PAYLOAD_HAS:
		return contains_term(node, formula.subsystem->data, number_term(node->left),
				     number_term(node->right));
	case OP_IN:
		return in_term(node);
	case OP_NOT:
		return Z3_mk_not(z3, condition_term(node->left));
	case OP_AND:
	case OP_OR: {
		Z3_ast left = condition_term(node->left);

		return (node->op == OP_AND ? both : either)(left, condition_term(node->right));
	}
	default:
		return operator_term(node->op, number_term(node->left), number_term(node->right));
	}
}

static Z3_ast term_of(const struct node *node)
{
	Z3_ast term = g_hash_table_lookup(formula.terms, node);

	if (!term) {
		term = translate(node);
		g_hash_table_insert(formula.terms, (void *)node, term);
	}
	return term;
}

static bool is_boolean(Z3_ast term)
{
	return Z3_get_sort_kind(z3, Z3_get_sort(z3, term)) == Z3_BOOL_SORT;
}

static Z3_ast number_term(const struct node *node)
{
	Z3_ast term = term_of(node);

	return is_boolean(term) ? Z3_mk_ite(z3, term, constant(1), constant(0)) : term;
}

static Z3_ast condition_term(const struct node *node)
{
	Z3_ast term = term_of(node);

	return is_boolean(term) ? term : operator_term(OP_NE, term, constant(0));
}

void formula_require(const struct node *premise, const struct node *const *conditions, size_t count)
{
	Z3_ast *terms = g_new(Z3_ast, count + 1);

	for (size_t i = 0; i < count; i++)
		terms[i] = condition_term(conditions[i]);
	terms[count] = premise ? Z3_mk_not(z3, condition_term(premise)) : Z3_mk_false(z3);
	require(Z3_mk_or(z3, count + 1, terms));
	g_free(terms);
}

static void die_of_z3(Z3_context context, Z3_error_code code)
{
	die("the solver failed: %s", Z3_get_error_msg(context, code));
}

static void renew_context(unsigned int milliseconds)
{
	Z3_config config = Z3_mk_config();
	g_autofree char *timeout = g_strdup_printf("%u", milliseconds);

	if (z3) {
		Z3_solver_dec_ref(z3, solver);
		Z3_del_context(z3);
	}
	Z3_set_param_value(config, "timeout", timeout);
	z3 = need(Z3_mk_context(config));
	Z3_del_config(config);
	Z3_set_error_handler(z3, die_of_z3);
	solver = Z3_mk_simple_solver(z3);
	Z3_solver_inc_ref(z3, solver);
}

/* Unless a rule names bindings, they show nothing that packets do not. */
static void require_real_packet(const struct ruleset *rules)
{
	const struct subsystem *subsystem = rules->subsystem;
	g_autofree const struct node **kinds = g_new(const struct node *, subsystem->kind_count);
	Z3_ast direction = field_term(subsystem->direction);
	Z3_ast is_packet = between(constant(LBM_RX), direction, constant(LBM_TX));

	require(rules->names_bind ? either(is_packet, Z3_mk_eq(z3, direction, constant(LBM_BIND))) :
				    is_packet);
	for (size_t i = 0; i < subsystem->kind_count; i++)
		kinds[i] = subsystem->kinds[i].facts;
	if (subsystem->kind_count)
		formula_require(NULL, kinds, subsystem->kind_count);
}

void formula_begin(const struct ruleset *rules, unsigned int milliseconds)
{
	static unsigned int count;

	if (count++ % FORMULAS_PER_CONTEXT == 0)
		renew_context(milliseconds);
	formula.subsystem = rules->subsystem;
	formula.deadline = g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
	formula.terms = g_hash_table_new(NULL, NULL);
	formula.bytes = g_hash_table_new(NULL, NULL);
	formula.fields = g_ptr_array_new();
	formula.readings = g_array_new(false, false, sizeof(struct reading));
	formula.containments = g_array_new(false, false, sizeof(struct containment));
	Z3_solver_push(z3, solver);
	require_real_packet(rules);
}

void formula_end(void)
{
	Z3_solver_pop(z3, solver, 1);
	g_hash_table_unref(formula.terms);
	g_hash_table_unref(formula.bytes);
	g_ptr_array_unref(formula.fields);
	g_array_unref(formula.readings);
	g_array_unref(formula.containments);
}

static int64_t value_in(Z3_model model, Z3_ast term)
{
	uint64_t value;

	if (!Z3_model_eval(z3, model, term, true, &term))
		die("the solver gave an incomplete packet");
	if (is_boolean(term))
		return Z3_get_bool_value(z3, term) == Z3_L_TRUE;
	Z3_get_numeral_uint64(z3, term, &value);
	return (int64_t)value;
}

static struct packet *packet_in(Z3_model model)
{
	struct packet *packet = packet_new(formula.subsystem);

	for (size_t i = 0; i < formula.fields->len; i++)
		packet_set(packet, formula.fields->pdata[i],
			   value_in(model, field_term(formula.fields->pdata[i])));
	for (size_t i = 0; i < formula.readings->len; i++) {
		struct reading *reading = &g_array_index(formula.readings, struct reading, i);

		packet_set_byte(packet, reading->field, value_in(model, reading->offset),
				value_in(model, reading->byte));
	}
	return packet;
}

/* In terms of the reading that put the bytes there, or Z3 would only move them along. */
static Z3_ast offset_term(Z3_model model, const struct containment *search, int64_t offset)
{
	for (size_t i = 0; i < formula.readings->len; i++) {
		struct reading *reading = &g_array_index(formula.readings, struct reading, i);
		uint64_t within = (uint64_t)value_in(model, reading->offset) - (uint64_t)offset;

		if (reading->field == search->field && within < MAX(search->node->bytes.size, 1))
			return plus(reading->offset, -(int64_t)within);
	}
	return constant(offset);
}

/* Returns whether the packet contains something that Z3 took it not to. */
static bool correct_containments(Z3_model model, struct packet *packet)
{
	bool corrected = false;

	for (size_t i = 0; i < formula.containments->len; i++) {
		struct containment *search =
			&g_array_index(formula.containments, struct containment, i);
		int64_t offset = packet_find(packet, search->field, search->node);

		if (offset < 0 || value_in(model, search->holds))
			continue;
		require(Z3_mk_implies(z3, found_at(search, offset_term(model, search, offset)),
				      search->holds));
		corrected = true;
	}
	return corrected;
}

static bool is_count(const struct field *field)
{
	for (size_t i = 0; i < formula.readings->len; i++)
		if (g_array_index(formula.readings, struct reading, i).field->count == field)
			return true;
	return false;
}

/* Short payloads and texts make better examples, and have fewer offsets to learn about. */
static Z3_lbool check_short_first(void)
{
	static const int64_t limits[] = { 16, 2048 };

	for (size_t i = 0; formula.readings->len && i < ARRAY_SIZE(limits); i++) {
		Z3_ast is_short = Z3_mk_fresh_const(z3, "short", Z3_mk_bool_sort(z3));
		Z3_lbool result;

		for (size_t f = 0; f < formula.fields->len; f++) {
			const struct field *field = formula.fields->pdata[f];

			if (field->type == FIELD_TEXT || field == formula.subsystem->data_length ||
			    is_count(field))
				require(Z3_mk_implies(z3, is_short,
						      Z3_mk_bvule(z3, field_term(field),
								  constant(limits[i]))));
		}
		result = Z3_solver_check_assumptions(z3, solver, 1, &is_short);
		if (result != Z3_L_FALSE)
			return result;
	}
	return Z3_solver_check(z3, solver);
}

enum answer formula_solve(struct packet **packet)
{
	while (g_get_monotonic_time() < formula.deadline) {
		Z3_lbool result = check_short_first();
		Z3_model model;
		bool corrected;

		if (result != Z3_L_TRUE)
			return result == Z3_L_FALSE ? ANSWER_NO : ANSWER_UNKNOWN;
		model = Z3_solver_get_model(z3, solver);
		Z3_model_inc_ref(z3, model);
		packet_free(*packet);
		*packet = packet_in(model);
		corrected = correct_containments(model, *packet);
		Z3_model_dec_ref(z3, model);
		if (!corrected)
			return ANSWER_YES;
	}
	return ANSWER_UNKNOWN;
}
