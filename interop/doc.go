// Package interop has only tests. In them Levee, Apache Spark and delta-rs take
// turns at reading and writing the same tables.
//
// Run them with ".ci/run tests", which installs the engines. They skip unless
// LEVEE_PYTHON is an interpreter with the packages of .ci/requirements.txt, and
// LEVEE_SPARK_JARS a folder with Delta's jars for Spark.
package interop
