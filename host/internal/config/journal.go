package config

// Journal is the `journal` section.
type Journal struct {
	RetentionDays int
	MaxCalls      int
}

func (j *Journal) read(v *value) error {
	return v.readFields(
		field{"retentionDays", into(&j.RetentionDays, func(v *value) (int, error) { return v.wholeNumber(1, "days") })},
		field{"maxCalls", into(&j.MaxCalls, func(v *value) (int, error) { return v.wholeNumber(1, "calls") })},
	)
}
