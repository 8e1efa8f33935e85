// Package pipeline tests a whole continuous pipeline, whose stages are processes that are killed at random:
//
//	source → log files → writer → bronze → applier → silver (masked) → summer → gold
//
// OPTIMIZE and VACUUM run beside them. LEVEE_PIPELINE_SEED picks other events and other kills.
package pipeline
