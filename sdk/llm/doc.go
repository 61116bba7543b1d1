// Package llm is the vocabulary that the host, its plugins and their users
// share: a [Request] goes in, [Chunk] values come out, and they assemble into
// one [Answer] or end in one [Failure].
package llm
