//go:build cgo

// These calls of DuckDB's C API throw at its memory limit. An exception that
// reaches Go ends the process, so each is caught here.

#include <cstdint>

extern "C" {

void duckdb_unsafe_vector_assign_string_element_len(void *vector, uint64_t index, const char *bytes, uint64_t length);
int duckdb_list_vector_reserve(void *vector, uint64_t size);
int duckdb_list_vector_set_size(void *vector, uint64_t size);

bool levee_duck_assign_text(void *vector, uint64_t index, const char *bytes, uint64_t length) {
	try {
		duckdb_unsafe_vector_assign_string_element_len(vector, index, bytes, length);
		return true;
	} catch (...) {
		return false;
	}
}

bool levee_duck_resize_list(void *vector, uint64_t size) {
	try {
		return duckdb_list_vector_reserve(vector, size) == 0 && duckdb_list_vector_set_size(vector, size) == 0;
	} catch (...) {
		return false;
	}
}
}
